// A guest whose time is nearly all in the standard library's sqrt, which is inlined into a closure.
use std::hint::black_box;

#[inline(never)]
fn price<T: Into<f64> + Copy>(step: T) -> f64 {
    (0..black_box(100_000)).fold(1.0, |price: f64, _| {
        (price + step.into()).sqrt().sqrt() // hot
    })
}

#[no_mangle]
pub extern "C" fn run(rounds: u32) -> u32 {
    let mut sum = 0.0;
    for round in 0..rounds {
        sum += price(round); // calls price
        sum += price(round as f32); // calls price
    }
    sum as u32
}
