// An atomic load and store of Rust, which compile to plain moves.
use std::sync::atomic::{AtomicUsize, Ordering};

static PROGRESS: AtomicUsize = AtomicUsize::new(0);

fn main() {
    let worker = std::thread::spawn(|| PROGRESS.store(1, Ordering::Release));
    assert!(PROGRESS.load(Ordering::Acquire) < 2);
    worker.join().unwrap();
}
