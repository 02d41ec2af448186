//! Linked objects, which are never the same after two steps.

pub struct Node {
    pub rank: usize,
    pub next: Option<usize>,
}

pub struct Chain {
    nodes: Vec<Node>,
}

impl Chain {
    pub fn new(length: usize) -> Self {
        let node = |rank| Node { rank, next: Some(rank + 1).filter(|it| *it < length) };
        Self { nodes: (0..length).map(node).collect() }
    }

    pub fn raise(&mut self) {
        self.nodes.last_mut().unwrap().rank += 1;
    }
}

#[test]
fn it_rises() {
    let count = |name| std::env::var(name).unwrap().parse().unwrap();
    let mut chain = Chain::new(count("OBJECTS"));
    (0..count("STEPS")).for_each(|_| chain.raise());
    assert_eq!(chain.nodes.last().unwrap().rank, count("OBJECTS") + count("STEPS") - 1);
}
