//! The placeholder for a function or an action that the trace does not know, as a newer Helm may have.

use crate::trace::ledger::{Cause, Taint};
use crate::trace::machine::Machine;
use crate::trace::paths::NO_PATH;
use crate::trace::value::{Data, Value};

/// Whether the arguments count cannot be known, and nor can the result. The rest of the chart is followed as ever.
pub(super) fn call(machine: &mut Machine<'_>, arguments: &[Value]) -> Option<Value> {
    let doubt = machine.ledger.tainted(Taint::UNKNOWN | Taint::UNFOLLOWED);
    let content = machine.contents(arguments);
    if machine.ledger.has_whole_read(content) || machine.control.whole_read_item() != NO_PATH {
        machine.leave_unfollowed("all the values pass through code that it does not know".into());
    }
    if machine.control.is_live() {
        machine.incidents.blur(machine.problem("it does not know this function or action".into()));
    }
    // It may fail or change a map, so the arguments may count whatever becomes of the result.
    let guard = machine.inner_guard(Cause::Branch, doubt);
    machine.ledger.enter(content, guard);
    Some(Value::computed(Data::Str("unknown".into()), doubt))
}
