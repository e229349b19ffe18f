//! Progress and cancellation.

use std::ops::ControlFlow;

use bregman_tensor::{Decomposition, Error, PowerIteration, SymmetricTensor};

use crate::planted::Planter;

fn cancelling(task: &'static str) -> impl Fn(&'static str, usize) -> ControlFlow<()> {
    move |heard, done| match heard == task && done == 1 {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    }
}

#[test]
fn each_loop_can_be_cancelled_and_listening_changes_nothing() {
    let tensor = Planter::new(0).tensor(&[20, 5, 6]);
    let packed = Planter::new(1).tensor(&[SymmetricTensor::packed_len(20, 3).unwrap()]);
    let symmetric = SymmetricTensor::from_packed(20, 3, packed.as_slice()).unwrap();
    let options = || Decomposition::new(2).max_starts(2).max_iterations(10);
    for task in ["compressing", "decomposing"] {
        let options = options().monitor(cancelling(task));
        assert_eq!(options.fit(&tensor).err(), Some(Error::Cancelled));
        assert_eq!(
            options.fit_symmetric(&symmetric).err(),
            Some(Error::Cancelled)
        );
    }
    let power = PowerIteration::new(2).monitor(cancelling("power iteration"));
    assert_eq!(power.deflated(&symmetric).err(), Some(Error::Cancelled));
    assert_eq!(power.clustered(&symmetric).err(), Some(Error::Cancelled));

    let heard = options().monitor(cancelling("nothing")).fit(&tensor);
    assert_eq!(heard.unwrap().cp, options().fit(&tensor).unwrap().cp);
}
