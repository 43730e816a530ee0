//! Passes `serve` 100 times.
use std::sync::atomic::{AtomicU32, Ordering};

pub struct Id(u64);

pub struct Request {
    id: Id,
    sizes: (u8, u16),
}

static ROUND: AtomicU32 = AtomicU32::new(0);

#[inline(never)]
pub fn serve(request: &Request) -> u64 {
    request.id.0 + u64::from(request.sizes.1) + u64::from(request.sizes.0)
}

fn main() {
    let mut sum = 0;
    for n in 0..100 {
        let request = Box::new(Request { id: Id(n), sizes: (1, n as u16 % 4) });
        ROUND.store(n as u32, Ordering::SeqCst);
        sum += serve(unsafe { std::ptr::read_volatile(&&*request) });
    }
    println!("{sum} {}", ROUND.load(Ordering::SeqCst));
}
