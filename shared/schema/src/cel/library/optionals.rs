//! Functions on optional values.

use cel::common::ast::operators as op;

use super::{A, Args, B, Body, Overload, Since, function, introduced, method, special};
use crate::cel::ast::Access;
use crate::cel::types::Type::{self, Bool, Int};
use crate::cel::value::{Fault, Outcome, Val};

pub(super) fn declare() -> Vec<Overload> {
    let maybe = || Type::optional(A);
    let (list, map) = (Type::list(A), Type::map(B, A));
    let (plain, optional) = (Body::Index(Access::Plain), Body::Index(Access::Optional));
    let mut all = vec![
        function("optional.of", &[A], maybe(), |args| Ok(Val::optional(Some(args.values[0].clone())))),
        function("optional.ofNonZeroValue", &[A], maybe(), of_non_zero),
        function("optional.none", &[], maybe(), |_| Ok(Val::Optional(None))),
        method("hasValue", &[maybe()], Bool, |args| Ok(Val::Bool(args.values[0].content()?.is_some()))),
        method("value", &[maybe()], A, |args| {
            args.values[0].content()?.ok_or(Fault::error("an optional is empty"))?.read()
        }),
        special("or", &[maybe(), maybe()], maybe(), Body::Fallback { unwraps: false }).on_receiver(),
        special("orValue", &[maybe(), A], A, Body::Fallback { unwraps: true }).on_receiver(),
    ];
    for (container, key) in [(list.clone(), Int), (map, B)] {
        let wrapped = [Type::optional(container.clone()), key.clone()];
        all.extend([
            special(op::OPT_INDEX, &[container, key], maybe(), optional),
            special(op::OPT_INDEX, &wrapped, maybe(), optional),
            special(op::INDEX, &wrapped, maybe(), plain),
        ]);
    }
    let on_lists = [
        method("first", &[Type::list(A)], maybe(), |args| Ok(Val::optional(args.items(0)?.first().cloned()))),
        method("last", &[Type::list(A)], maybe(), |args| Ok(Val::optional(args.items(0)?.last().cloned()))),
        function("optional.unwrap", &[Type::list(maybe())], list.clone(), contents),
        method("unwrapOpt", &[Type::list(maybe())], list, contents),
    ];
    all.extend(introduced(Since::Linked(33), on_lists));
    all
}

fn of_non_zero(args: &Args) -> Outcome {
    Ok(Val::optional(Some(args.values[0].clone()).filter(|value| !value.is_zero())))
}

fn contents(args: &Args) -> Outcome {
    let items = args.items(0)?;
    args.meter.work(items.len())?;
    args.new_list(items.iter().filter_map(|item| item.content().map(Option::<&Val>::cloned).transpose()))
}
