// Safe Rust: workers share a map under a mutex, and report through a channel.
use std::collections::BTreeMap;
use std::sync::{mpsc, Arc, Mutex};
use std::thread;

fn main() {
    let counts = Arc::new(Mutex::new(BTreeMap::new()));
    let (sender, receiver) = mpsc::channel();
    let workers: Vec<_> = (1..4u64)
        .map(|id| {
            let (counts, sender) = (Arc::clone(&counts), sender.clone());
            thread::spawn(move || {
                for item in 0..20 {
                    *counts.lock().unwrap().entry(item * id % 7).or_insert(0) += 1;
                    sender.send(item * id).unwrap();
                }
            })
        })
        .collect();
    drop(sender);
    let sum: u64 = receiver.iter().sum();
    workers.into_iter().for_each(|worker| worker.join().unwrap());
    println!("{} {:?}", sum, counts.lock().unwrap());
}
