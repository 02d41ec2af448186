use staff::Register;

#[test]
fn a_company_is_built_up_and_flattened() {
    let mut register = Register::default();
    let north = register.found("north");
    let head = register.open(north, None);
    let foreman = register.open(north, Some(head));
    let clerk = register.open(north, Some(foreman));
    register.hire(head, "first", 3000);
    let is_moved = register.put_under(head, clerk);
    register.close(foreman);
    register.hire(clerk, "second", 2000);
    assert!(!is_moved);
}
