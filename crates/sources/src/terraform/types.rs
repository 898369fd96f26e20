//! Converts values as a variable's `type` and the `to…` functions do.

use std::rc::Rc;

use hcl_edit::expr::Expression;

use values_why_base::error::Result;

use super::eval::{Evaluator, Scope, identity};
use super::unify::Conversion;
use super::value::{Fields, Kind, Value};

pub(super) fn convert(evaluator: &mut Evaluator, value: Value, wanted: &Expression, scope: &Scope) -> Result<Value> {
    evaluator.spend(value.weight, &value.place)?;
    let call = match wanted {
        _ if value.is_null() || !value.has_shape() => return Ok(value),
        Expression::FuncCall(call) => call,
        Expression::Variable(name) => return to(name, &value),
        Expression::String(name) => return to(name, &value),
        _ => return Ok(value),
    };
    let name = call.name.name.as_str();
    let Some(inner) = call.args.get(0) else { return Ok(value) };
    let kind = match (name, inner) {
        ("optional", _) => return convert(evaluator, value, inner, scope),
        ("list" | "set" | "tuple", _) => {
            let items = value.items()?.into_iter().enumerate().map(|(index, item)| {
                convert(evaluator, item, inner.as_array().and_then(|types| types.get(index)).unwrap_or(inner), scope)
            });
            Kind::list(items.collect::<Result<Vec<_>>>()?)
        }
        ("map", _) => {
            let mut fields = Fields::clone(&*value.fields()?);
            for (_, field) in fields.values_mut() {
                *field = convert(evaluator, field.clone(), inner, scope)?;
            }
            Kind::map(fields)
        }
        ("object", Expression::Object(attributes)) => {
            let given = value.fields()?;
            let mut fields = Fields::new();
            for (key, wanted) in attributes.iter() {
                let key = evaluator.key(key, scope)?;
                let name = key.str()?;
                let default = wanted.expr().as_func_call().and_then(|optional| optional.args.get(1));
                let (place, field) =
                    match (given.get(&*name).filter(|(_, field)| !field.is_null() || default.is_none()), default) {
                        (Some(field), _) => field.clone(),
                        (None, Some(default)) => (key.place, evaluator.eval(default, scope)?),
                        (None, None) => (key.place.clone(), Kind::Null.at(&key.place)),
                    };
                fields.insert(name.into(), (place, convert(evaluator, field, wanted.expr(), scope)?));
            }
            Kind::map(fields)
        }
        _ => return Ok(value),
    };
    let value = value.with(kind);
    // Items that were each given a stated type share it already.
    let has_any =
        scope.place(wanted).text().split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "any");
    if has_any || name == "set" { to(name, &value) } else { Ok(value) }
}

/// Converts to the type of this name. Any other name changes nothing.
pub(super) fn to(name: &str, value: &Value) -> Result<Value> {
    let unified = || Conversion::within(value).apply(value);
    Ok(value.with(match name {
        _ if value.is_null() || value.is_unknown() => return Ok(value.clone()),
        "string" => Kind::Text(value.text()?),
        "number" | "bool" if !value.has_shape() => Kind::Unknown,
        "number" => Kind::Number(value.number()?),
        "bool" => Kind::Bool(value.bool()?),
        "list" => Kind::list(unified()?.items()?),
        "set" => set(unified()?.items()?),
        "map" => Kind::Map(unified()?.fields()?),
        _ => return Ok(value.clone()),
    }))
}

/// An unknown item may repeat another, so it leaves the set's length unknown.
pub(super) fn set(items: Vec<Value>) -> Kind {
    let (mut items, unknown): (Vec<_>, Vec<_>) = items.into_iter().partition(Value::is_known);
    items.sort_by_cached_key(|item| item.str().unwrap_or_else(|_| identity(item)));
    if items.iter().all(|item| matches!(item.kind, Kind::Number(_))) {
        items.sort_by(|a, b| a.number().unwrap_or_default().total_cmp(&b.number().unwrap_or_default()));
    }
    items.dedup_by_key(|item| identity(item));
    items.extend(unknown.first().map(|item| item.with(Kind::UnknownItems)));
    Kind::Set(Rc::new(items))
}
