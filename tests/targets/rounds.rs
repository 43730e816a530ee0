mod shop {
    pub struct Till(pub u64);

    impl Till {
        #[inline(never)]
        pub fn ring(&mut self, amount: u64) {
            self.count(amount);
            self.0 += 1;
        }

        #[inline(never)]
        fn count(&mut self, amount: u64) {
            for step in 0..200_000 {
                self.0 = std::hint::black_box(self.0.wrapping_mul(31) ^ step ^ amount);
            }
        }
    }
}

fn main() {
    let mut till = shop::Till(1);
    for round in 0..3000 {
        till.ring(round); /* rings */
    }
    println!("{}", till.0);
}
