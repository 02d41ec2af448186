//! A till that takes payment through a card terminal. Its tests are the diagrams in `scenarios/`.

/// What the terminal is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Session {
    /// It has no card.
    Ready,
    /// It has read a card.
    Reading,
    /// An amount is reserved on the card.
    Holding,
}

/// A card terminal.
pub struct Terminal {
    session: Session,
    balance: u32,
    held: u32,
}

impl Terminal {
    /// A terminal whose only customer has this much to spend.
    pub fn new(balance: u32) -> Self {
        Self { session: Session::Ready, balance, held: 0 }
    }

    /// Reads the card.
    pub fn wake(&mut self) {
        self.session = Session::Reading;
    }

    /// Reserves an amount, if the card has it.
    pub fn reserve(&mut self, cents: u32) -> bool {
        if self.session == Session::Reading && cents <= self.balance {
            self.held = cents;
            self.session = Session::Holding;
        }
        self.session == Session::Holding
    }

    /// Takes what is reserved, and gives the balance that is left.
    pub fn capture(&mut self) -> u32 {
        self.balance -= std::mem::take(&mut self.held);
        self.session = Session::Ready;
        self.balance
    }

    /// Gives the card back.
    pub fn release(&mut self) {
        self.held = 0;
        self.session = Session::Ready;
    }
}

/// What the till is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sale {
    /// There is no sale.
    Idle,
    /// Goods are being scanned.
    Scanning,
    /// They are paid for.
    Paid,
}

/// The card did not cover the total.
#[derive(Debug, PartialEq, Eq)]
pub struct Declined;

/// A till.
pub struct Till {
    sale: Sale,
    total: u32,
    terminal: Terminal,
}

impl Till {
    /// A till with no sale.
    pub fn new(terminal: Terminal) -> Self {
        Self { sale: Sale::Idle, total: 0, terminal }
    }

    /// Adds an item, and gives the total so far.
    pub fn scan(&mut self, cents: u32) -> u32 {
        self.total += cents;
        self.sale = Sale::Scanning;
        self.total
    }

    /// Charges the total to the card.
    pub fn pay(&mut self) -> Result<(), Declined> {
        self.terminal.wake();
        if !self.terminal.reserve(self.total) {
            self.terminal.release();
            return Err(Declined);
        }
        self.terminal.capture();
        self.total = 0;
        self.sale = Sale::Paid;
        Ok(())
    }
}
