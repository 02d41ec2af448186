//! A lexer that looks at one byte at a time, and makes a transition every six bytes.

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Space,
    Word,
    Number,
    Text,
}

#[derive(Default)]
pub struct Lexer {
    mode: Mode,
    length: usize,
    value: u64,
    pub tokens: usize,
}

impl Lexer {
    /// One step for the whole input.
    pub fn feed(&mut self, input: &[u8]) {
        for &byte in input {
            self.push(byte);
        }
    }

    /// One step for each byte, when it is called from outside.
    pub fn push(&mut self, byte: u8) {
        match self.mode {
            Mode::Space if byte.is_ascii_alphabetic() => self.begin(Mode::Word),
            Mode::Space if byte.is_ascii_digit() => self.begin(Mode::Number),
            Mode::Space if byte == b'"' => self.begin(Mode::Text),
            Mode::Space => {}
            Mode::Word if byte.is_ascii_alphanumeric() || byte == b'_' => self.length += 1,
            Mode::Number if byte.is_ascii_digit() => self.value = self.value * 10 + u64::from(byte - b'0'),
            Mode::Text if byte != b'"' => self.length += 1,
            Mode::Word | Mode::Number | Mode::Text => {
                self.tokens += 1;
                self.mode = Mode::Space;
            }
        }
    }

    fn begin(&mut self, mode: Mode) {
        (self.length, self.value) = (0, 0);
        self.mode = mode;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three tokens, and so six transitions, in 36 bytes.
    const LINE: &[u8; 36] = b"first_word  1234567890  \"some text\" ";

    fn lex(feed: impl Fn(&mut Lexer)) {
        let lines = std::env::var("LINES").map_or(500_000, |count| count.parse().unwrap());
        let mut lexer = Lexer::default();
        (0..lines).for_each(|_| feed(&mut lexer));
        assert_eq!(lexer.tokens, 3 * lines);
    }

    #[test]
    fn by_line() {
        lex(|lexer| lexer.feed(LINE));
    }

    #[test]
    fn by_byte() {
        lex(|lexer| {
            for &byte in LINE {
                lexer.push(byte);
            }
        });
    }
}
