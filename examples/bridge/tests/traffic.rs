use bridge::Bridge;

#[test]
fn every_car_that_enters_can_leave() {
    let mut bridge = Bridge::default();
    let entered = (0..10).filter(|_| bridge.enter()).count();
    let left = (0..10).filter(|_| bridge.leave()).count();
    assert!(entered < 10);
    assert_eq!(left, entered);
}
