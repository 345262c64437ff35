//! Answering the planner's questions about the extension's functions.

use super::nodes::{SupportAnswer, SupportRequest, builder};
use super::time_filter::branches;
use super::{copy_from, sightings, uuid_operators};
use crate::pg::function;

pub fn answer(request: SupportRequest) -> SupportAnswer {
    // SAFETY: the requests and the root are the planner's.
    builder::scope(|builder| unsafe {
        let answer = match request.to_simplify(builder) {
            // Of the functions that have this support, only the generators are volatile.
            Some((call, root)) if function::is_volatile(call.function) => {
                if root.is_null() {
                    copy_from::simplify(builder, call)
                } else {
                    None
                }
            }
            Some((call, root)) => {
                sightings::notice(root, call);
                uuid_operators::simplify(builder, call)
                    .or_else(|| branches::simplify(builder, root, call))
            }
            None => request
                .for_index_conditions()
                .and_then(|it| uuid_operators::index_conditions(builder, &mut *it)),
        };
        answer.into()
    })
}
