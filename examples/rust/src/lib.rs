use std::sync::atomic::{AtomicU32, Ordering};

#[derive(Default)]
pub struct Tickets {
    next: AtomicU32,
}

impl Tickets {
    /// No two callers may get the same number.
    pub fn take(&self) -> u32 {
        let number = self.next.load(Ordering::SeqCst);
        self.next.store(number + 1, Ordering::SeqCst);
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::thread;

    #[test]
    fn counts_up() {
        let tickets = Tickets::default();
        assert_eq!((tickets.take(), tickets.take()), (0, 1));
    }

    #[test]
    fn two_threads_get_two_numbers() {
        let tickets = Tickets::default();
        thread::scope(|scope| {
            let other = scope.spawn(|| tickets.take());
            let own = tickets.take();
            assert_ne!(own, other.join().unwrap());
        });
    }
}
