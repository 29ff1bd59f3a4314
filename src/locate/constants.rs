//! Constants and enum members, and the strings that references to them stand for.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::Node;

use super::choose::prefer;
use super::facts::File;
use super::syntax::{Code, Spelling, arguments, children, field, last_segments};

const MAX_ALIASES: usize = 3;
/// A name that is bound more often than this is a variable, and is not followed.
const MAX_BINDINGS: usize = 2000;

pub(super) struct Constant {
    pub name: String,
    /// The class, enum, module or object that it is a member of.
    pub owner: Option<String>,
    /// `None` for a parameter or a computed value, which still hides constants further out.
    pub value: Option<Spelling>,
    /// The function that it is local to.
    scope: Option<Range<usize>>,
}

fn is_function(node: &&Node) -> bool {
    let kind = node.kind();
    ["func", "method_de", "arrow_func", "lambda", "closure_ex"].iter().any(|k| kind.starts_with(k))
}

impl Constant {
    /// The names that a node binds, given its ancestors.
    pub fn read(code: Code, node: Node, above: &[Node]) -> Vec<Self> {
        let bind = |name: Node, value: Option<Node>| {
            let function = above.iter().rev().find(is_function);
            let holder = above.iter().rev().take_while(|n| !is_function(n));
            let owner = holder
                .take(5)
                .filter(|n| !matches!(n.kind(), "field_declaration" | "variable_declaration"))
                .find_map(|n| field(*n, &["name", "left", "type"]));
            Self {
                name: last_segments(code.text(name)).1.to_owned(),
                owner: owner.map(|owner| last_segments(code.text(owner)).1.to_owned()),
                value: value.and_then(|value| code.spelling(value)),
                scope: function.map(Node::byte_range),
            }
        };
        let value = match node.kind() {
            "formal_parameters" | "parameters" | "parameter_list" => {
                let name = |p| field(p, &["name", "pattern"]).or(p.named_child(0)).unwrap_or(p);
                return children(node).into_iter().map(|p| bind(name(p), None)).collect();
            }
            "variable_declarator" => field(node, &["value"]).or(node.named_child(1)),
            "enum_constant" => arguments(node).first().copied(),
            "assignment"
            | "const_spec"
            | "var_spec"
            | "short_var_declaration"
            | "const_item"
            | "static_item"
            | "let_declaration"
            | "enum_assignment"
            | "public_field_definition"
            | "pair"
            | "for_in_statement"
            | "for_statement" => field(node, &["value", "right"]),
            _ => return Vec::new(),
        };
        let Some(name) = field(node, &["name", "left", "pattern", "key"]) else {
            return Vec::new();
        };
        let constant = bind(name, value.filter(|_| !node.kind().starts_with("for_")));
        match node.kind() {
            // A key is no variable: it is reached only through its object.
            "pair" if constant.owner.is_none() || constant.value.is_none() => Vec::new(),
            "pair" => vec![Self { scope: Some(0..0), ..constant }],
            _ => vec![constant],
        }
    }

    /// Whether another file can plausibly mean this one: every file has its own `name`.
    pub fn is_shared(&self) -> bool {
        self.scope.is_none() && self.name.contains(char::is_uppercase)
    }
}

type Bindings<'a> = Vec<(&'a File, &'a Constant)>;

#[derive(Default)]
pub(super) struct Constants<'a> {
    by_file: HashMap<(&'a str, &'a str), Bindings<'a>>,
    by_owner: HashMap<(&'a str, &'a str), Bindings<'a>>,
    shared: HashMap<&'a str, Bindings<'a>>,
}

impl<'a> Constants<'a> {
    pub fn new(files: &'a [File]) -> Self {
        let mut all = Self::default();
        for file in files {
            for constant in &file.constants {
                let binding = (file, constant);
                all.by_file.entry((&file.path, &constant.name)).or_default().push(binding);
                if let Some(owner) = &constant.owner {
                    all.by_owner.entry((owner, &constant.name)).or_default().push(binding);
                }
                if constant.is_shared() {
                    all.shared.entry(&constant.name).or_default().push(binding);
                }
            }
        }
        all
    }

    /// The string that a spelling stands for, if every binding that it can mean agrees.
    pub fn resolve(&self, file: &'a File, spelling: &'a Spelling) -> Option<&'a str> {
        self.follow(file, spelling, MAX_ALIASES)
    }

    fn follow(&self, file: &'a File, spelling: &'a Spelling, aliases: usize) -> Option<&'a str> {
        let (owner, name, at) = match spelling {
            Spelling::Literal(text) => return Some(text),
            Spelling::Reference { owner, name, at } => (owner.as_deref(), name.as_str(), at),
        };
        let aliases = aliases.checked_sub(1)?;
        let known = |found: Option<&Bindings<'a>>| {
            found.filter(|found| found.len() <= MAX_BINDINGS).cloned().unwrap_or_default()
        };
        let mut found = match owner {
            None | Some("self" | "Self" | "this" | "cls") => {
                let mut local = known(self.by_file.get(&(file.path.as_str(), name)));
                local.retain(|(_, c)| c.scope.as_ref().is_none_or(|scope| scope.contains(at)));
                let innermost = |c: &Constant| c.scope.as_ref().map(|scope| scope.start);
                prefer(&mut local, |(_, c)| (innermost(c), c.owner.is_some() == owner.is_some()));
                local
            }
            Some(owner) => known(self.by_owner.get(&(owner, name))),
        };
        if found.is_empty() {
            found = known(self.shared.get(name));
            // With an owner that is no class, the constant is one of a module or a package.
            found.retain(|(_, constant)| owner.is_none() || constant.owner.is_none());
        }
        let folder = |file: &'a File| file.path.rsplit_once('/').map(|(folder, _)| folder);
        prefer(&mut found, |(other, _)| (other.path == file.path, folder(other) == folder(file)));
        // Only a lone binding is followed further, which keeps the work linear.
        let aliases = if found.len() > 1 { 0 } else { aliases };
        let mut values = found.iter().map(|(f, c)| self.follow(f, c.value.as_ref()?, aliases));
        let first = values.next()??;
        values.all(|value| value == Some(first)).then_some(first)
    }
}
