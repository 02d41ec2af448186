//! An async machine on tokio, which waits inside each step.

use tokio::sync::mpsc::Receiver;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Shut,
    Open,
}

pub struct Door {
    state: State,
    orders: Receiver<bool>,
    moves: usize,
}

impl Door {
    pub async fn obey(&mut self) -> Option<()> {
        let wanted = if self.orders.recv().await? { State::Open } else { State::Shut };
        if wanted != self.state {
            self.state = wanted;
            self.moves += 1;
        }
        Some(())
    }
}

#[tokio::test]
async fn it_follows_its_orders() {
    const ORDERS: usize = 300_000;
    let (sender, orders) = tokio::sync::mpsc::channel(4);
    tokio::spawn(async move {
        for order in 0..ORDERS {
            sender.send(order % 3 == 0).await.unwrap();
        }
    });
    let mut door = Door { state: State::Shut, orders, moves: 0 };
    while door.obey().await.is_some() {}
    assert_eq!(door.moves, ORDERS / 3 * 2);
}
