//! Flattens references and combinators into a union of branches, each an intersection of subschemas.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::document::{DEEPEST, Document, Node, canonical};

pub const KINDS: [&str; 6] = ["null", "boolean", "number", "string", "array", "object"];

/// Values by their canonical text.
pub type Values<'a> = BTreeMap<String, &'a Value>;

#[derive(Clone, Default)]
pub struct Branch<'a> {
    pub parts: Vec<Node<'a>>,
}

impl<'a> Document<'a> {
    /// The branches of a value to which all of `nodes` apply. `oneOf` counts as `anyOf` here.
    pub fn branches(&self, nodes: &[Node<'a>]) -> Vec<Branch<'a>> {
        nodes
            .iter()
            .fold(vec![Branch::default()], |all, node| self.product(&all, &self.expand(node, 0)))
    }

    fn expand(&self, node: &Node<'a>, depth: usize) -> Vec<Branch<'a>> {
        if depth > DEEPEST {
            self.give_up();
        }
        let size =
            node.value.as_object().into_iter().flat_map(|members| members.values()).map(|value| {
                match value {
                    Value::Array(items) => 1 + items.len(),
                    Value::String(text) => 1 + text.len() / 256,
                    _ => 1,
                }
            });
        let never = |not: &Value| *not == true || not.as_object().is_some_and(|not| not.is_empty());
        if !self.spend(5 + size.sum::<usize>()) || *node.value == false || never(&node.value["not"])
        {
            return Vec::new();
        }
        let mut all = vec![Branch { parts: vec![node.clone()] }];
        for inner in
            self.target(node).into_iter().chain(node.get("allOf").iter().flat_map(Node::elements))
        {
            all = self.product(&all, &self.expand(&inner, depth + 1));
        }
        for union in ["anyOf", "oneOf"].iter().filter_map(|key| node.get(key)) {
            let any: Vec<_> =
                union.elements().iter().flat_map(|inner| self.expand(inner, depth + 1)).collect();
            all = self.product(&all, &any);
        }
        all
    }

    fn product(&self, left: &[Branch<'a>], right: &[Branch<'a>]) -> Vec<Branch<'a>> {
        let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
        pairs
            .take_while(|(a, b)| self.spend(1 + a.parts.len() + b.parts.len()))
            .map(|(a, b)| Branch { parts: [&a.parts[..], &b.parts[..]].concat() })
            .collect()
    }

    /// The required properties that take listed values, by which the objects of a union differ.
    pub fn tags(&self, branch: &Branch<'a>) -> BTreeMap<&'a str, BTreeSet<String>> {
        let required = branch.required();
        let tag = |name: &'a str| {
            let listed: Option<Vec<_>> =
                self.branches(&branch.property(name)).iter().map(Branch::values).collect();
            Some((name, listed?.into_iter().flat_map(Values::into_keys).collect()))
        };
        required.into_iter().filter_map(tag).collect()
    }

    /// Whether it is certain that no value fits two elements of `union`.
    pub fn is_disjoint(&self, union: &Node<'a>, owner: &Node<'a>) -> bool {
        let mut all = Vec::new();
        for (index, element) in union.elements().into_iter().enumerate() {
            all.extend(
                self.branches(&[element])
                    .into_iter()
                    .map(|b| (index, b.values(), self.tags(&b), b)),
            );
        }
        let mut owners = BTreeMap::new();
        let mut listed = all.iter().flat_map(|(index, values, ..)| {
            values.iter().flat_map(Values::keys).map(move |value| (value, index))
        });
        if !listed.all(|(value, index)| *owners.entry(value).or_insert(index) == index) {
            return false;
        }
        let owner = Branch { parts: vec![owner.clone()] };
        all.iter().filter(|(_, values, ..)| values.is_none()).all(|(i, _, a_tags, a)| {
            let others = all.iter().filter(|(j, values, ..)| i < j || (i > j && values.is_some()));
            others.into_iter().all(|(_, _, b_tags, b)| {
                let apart = |kind: &&str| {
                    [a, b, &owner].iter().any(|branch| !branch.allows(kind))
                        || (*kind == "object" && tags_differ(a_tags, b_tags))
                };
                self.spend(1) && KINDS.iter().all(apart)
            })
        })
    }
}

pub fn tags_differ(
    a: &BTreeMap<&str, BTreeSet<String>>,
    b: &BTreeMap<&str, BTreeSet<String>>,
) -> bool {
    a.iter().any(|(name, values)| b.get(name).is_some_and(|other| values.is_disjoint(other)))
}

fn names(types: &Value, name: &str) -> bool {
    *types == name || types.as_array().is_some_and(|types| types.iter().any(|one| *one == name))
}

impl<'a> Branch<'a> {
    pub fn all(&self, key: &'static str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.value.get(key))
    }

    pub fn nodes(&self, key: &str) -> Vec<Node<'a>> {
        self.parts.iter().filter_map(|part| part.get(key)).collect()
    }

    pub fn allows(&self, kind: &str) -> bool {
        self.all("type")
            .all(|types| names(types, kind) || (kind == "number" && names(types, "integer")))
    }

    pub fn is_nullable(&self) -> bool {
        self.all("nullable").any(|flag| *flag == true)
    }

    pub fn is_integer(&self) -> bool {
        self.all("type").any(|types| names(types, "integer") && !names(types, "number"))
    }

    /// None where no `enum` or `const` applies.
    pub fn values(&self) -> Option<Values<'a>> {
        let lists = self.all("enum").filter_map(Value::as_array).map(Vec::as_slice);
        lists
            .chain(self.all("const").map(std::slice::from_ref))
            .map(|list| list.iter().map(|value| (canonical(value), value)).collect::<Values>())
            .reduce(|a, b| a.into_iter().filter(|(key, _)| b.contains_key(key)).collect())
    }

    pub fn required(&self) -> BTreeSet<&'a str> {
        self.all("required")
            .filter_map(Value::as_array)
            .flatten()
            .filter_map(Value::as_str)
            .collect()
    }

    pub fn declared(&self) -> BTreeSet<&'a str> {
        self.all("properties")
            .filter_map(Value::as_object)
            .flat_map(|all| all.keys())
            .map(String::as_str)
            .collect()
    }

    /// What applies to the property `name`, declared or not.
    pub fn property(&self, name: &str) -> Vec<Node<'a>> {
        let of = |part: &Node<'a>| {
            let rest = || {
                part.get("additionalProperties")
                    .filter(|_| part.value.get("patternProperties").is_none())
            };
            part.get("properties").and_then(|all| all.get(name)).or_else(rest)
        };
        self.parts.iter().filter_map(of).collect()
    }

    pub fn tuple_length(&self) -> usize {
        self.all("prefixItems")
            .chain(self.all("items"))
            .filter_map(Value::as_array)
            .map(Vec::len)
            .max()
            .unwrap_or(0)
    }

    pub fn item(&self, index: usize) -> Vec<Node<'a>> {
        let of = |part: &Node<'a>| {
            let (tuple, rest) = if part.value["items"].is_array() {
                ("items", "additionalItems")
            } else {
                ("prefixItems", "items")
            };
            match part.value[tuple].get(index) {
                Some(value) => Some(Node {
                    value,
                    pointer: format!("{}/{tuple}/{index}", part.pointer).into(),
                }),
                None => part.get(rest),
            }
        };
        self.parts.iter().filter_map(of).collect()
    }
}
