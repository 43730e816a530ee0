//! Threads that meet through Rust's Mutex and mpsc. It follows the rules of truth.h.
use std::env;
use std::ffi::{c_char, c_int, c_void};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{mpsc, Mutex};
use std::thread;
use std::time::Instant;

extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
}

type GetCounter = extern "C" fn(c_int, *const c_char) -> &'static AtomicUsize;

fn progress_counter() -> &'static AtomicUsize {
    static UNPROFILED: AtomicUsize = AtomicUsize::new(0);
    let found = unsafe { dlsym(std::ptr::null_mut(), b"_coz_get_counter\0".as_ptr().cast()) };
    let get: Option<GetCounter> = unsafe { std::mem::transmute(found) };
    get.map_or(&UNPROFILED, |get| get(1, b"unit\0".as_ptr().cast()))
}

fn setting(name: &str, otherwise: f64) -> f64 {
    env::var(name).map_or(otherwise, |text| text.parse().unwrap())
}

/// About `us` microseconds of computation, varied by 25% either way.
#[inline(never)]
fn work(us: f64, state: &mut u64) {
    let amount = us * 400.0 * (0.75 + (*state >> 40) as f64 / (1 << 25) as f64);
    let mut value = *state;
    for _ in 0..amount as u64 {
        value = (value ^ value >> 29).wrapping_mul(6364136223846793005) | 1;
    }
    *state = black_box(value);
}

fn main() {
    let step = 1.0 / setting("TRUTH_GRAIN", 1.0);
    let target = step * (1.0 - setting("TRUTH_FASTER", 0.0) / 100.0);
    let (began, seconds) = (Instant::now(), setting("TRUTH_SECONDS", 2.0));
    let units = progress_counter();
    let goes_on = || {
        units.fetch_add(1, Relaxed);
        began.elapsed().as_secs_f64() < seconds /* a unit is done */
    };
    let lock = Mutex::new(());

    if env::args().nth(1).unwrap() == "rust-mutex" {
        let contend = |mut state: u64| loop {
            work(1000.0 * step, &mut state);
            let guard = lock.lock().unwrap();
            work(3000.0 * target, &mut state); /* target: rust-mutex */
            drop(guard);
            if !goes_on() {
                break;
            }
        };
        thread::scope(|scope| {
            scope.spawn(|| contend(1));
            scope.spawn(|| contend(3));
        });
    } else {
        let (ask, requests) = mpsc::channel::<u64>();
        let (answer, replies) = mpsc::channel::<u64>();
        thread::spawn(move || {
            for mut state in requests {
                work(3000.0 * target, &mut state); /* target: rust-mpsc */
                answer.send(state).unwrap();
            }
        });
        let mut state = 1;
        while goes_on() {
            work(2000.0 * step, &mut state);
            ask.send(state).unwrap();
            state = replies.recv().unwrap();
        }
    }
    println!("{}", began.elapsed().as_nanos() / units.load(Relaxed) as u128);
}
