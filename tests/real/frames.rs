// Fills a buffer in one thread and sorts it in rayon's pool. Arguments: the number of frames,
// and of how many it sorts one.
use rayon::prelude::*;
use std::hint::black_box;

fn fill(pixels: &mut [u32], seed: &mut u64) {
    for _ in 0..12 {
        for pixel in pixels.iter_mut() {
            *seed = seed.wrapping_mul(*seed).wrapping_add(12345) ^ (*seed >> 31);
            *pixel = *seed as u32;
        }
    }
}

fn order(pixels: &mut [u32]) {
    pixels.par_sort_unstable();
}

#[inline(never)]
fn frame_done(pixels: &[u32]) {
    black_box(pixels);
}

fn main() {
    let number = |index| std::env::args().nth(index).map(|word| word.parse().unwrap());
    let (frames, stride) = (number(1).unwrap_or(u32::MAX), number(2).unwrap_or(1));
    let (mut pixels, mut seed) = (vec![0; 300_000], 1);

    for frame in 0..frames {
        fill(&mut pixels, &mut seed);
        if frame % stride == 0 {
            order(&mut pixels);
        }
        frame_done(&pixels);
    }
}
