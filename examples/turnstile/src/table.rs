//! A table with a row for each state and a column for each input.

const NEXT: [[usize; 3]; 3] = [[1, 0, 2], [1, 0, 1], [2, 2, 2]];

#[derive(Default)]
pub struct Turnstile {
    row: usize,
}

impl Turnstile {
    pub fn coin(&mut self) {
        self.row = NEXT[self.row][0];
    }

    pub fn push(&mut self) {
        self.row = NEXT[self.row][1];
    }

    pub fn kick(&mut self) {
        self.row = NEXT[self.row][2];
    }
}
