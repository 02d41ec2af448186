//! Two threads in the same hot function.

/// How many steps the Collatz sequence takes from `n` down to 1.
pub fn collatz(mut n: u64) -> u32 {
    let mut steps = 0;
    while n != 1 {
        if n & 1 == 0 {
            n /= 2;
        } else {
            n = 3 * n + 1;
        }
        steps += 1;
    }
    steps
}

#[test]
fn two_threads() {
    let longest = || (1..500_000).map(collatz).max();
    let results = [std::thread::spawn(longest), std::thread::spawn(longest)];
    // 410,011 has the longest sequence below 500,000.
    assert_eq!(results.map(|thread| thread.join().unwrap()), [Some(448); 2]);
}
