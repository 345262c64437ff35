//! Refusing `(ticket_reserve(…)).*`, which PostgreSQL expands to one call for each column. `first`
//! and `last` would come from different blocks, and span values that other callers have.

use crate::pg::builder;
use crate::pg::error::{Code, Error};
use crate::pg::extension::Extension;
use crate::pg::level::Level;
use crate::pg::support::{SupportAnswer, SupportRequest};
use crate::pg::tree::Tree;

pub fn answer(request: SupportRequest) -> SupportAnswer {
    builder::scope(|builder| {
        let (call, root) = request.to_simplify(builder)?;
        // SAFETY: the root is null, or that of the planner which is calling.
        let parts = unsafe { Level::of_planner(builder, root) }?.parts();
        let mut fields: Vec<_> = parts.into_iter().filter_map(Tree::as_field).collect();
        fields.retain(|(row, _)| row.as_call().is_some_and(|it| it.function == call.function));
        let is_split = |&(row, number): &(Tree, i16)| {
            fields.iter().any(|it| it.1 != number && it.0.equals(row))
        };
        if fields.iter().any(is_split) {
            let prefix = Extension::of(call.function).prefix();
            Error::new(Code::ERRCODE_FEATURE_NOT_SUPPORTED, "cannot take the columns of a block from separate calls of ticket_reserve()")
                .detail("PostgreSQL would call the function once for each column, and each call reserves another block.")
                .hint(format!("Call it in FROM, as in SELECT * FROM {prefix}ticket_reserve(...)."))
                .raise();
        }
        Some(())
    });
    None.into()
}
