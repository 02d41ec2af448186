mod probing;

fn main() {}
