//! Which of a crate's files import which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::UseTree;
use syn::visit::{self, Visit};

/// A module's path from the root of its crate.
pub type Module = Vec<String>;
pub type Imports = BTreeMap<Module, BTreeSet<Module>>;

/// The text of every Rust file under `directory`, which holds `module`.
pub fn files(directory: &Path, module: &[String]) -> BTreeMap<Module, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let is_folders_own = ["mod", "lib"].contains(&&*name);
        let inner = [module, &[name]].concat();
        if path.is_dir() {
            found.extend(files(&path, &inner));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let module = if is_folders_own { module.to_vec() } else { inner };
            found.insert(module, fs::read_to_string(path).unwrap());
        }
    }
    found
}

/// For each file, the others that its paths lead to.
pub fn imports(files: &BTreeMap<Module, String>) -> Imports {
    let of_file = |(module, text): (&Module, &String)| {
        let mut paths = Paths { here: module.clone(), found: Vec::new() };
        paths.visit_file(&syn::parse_file(text).unwrap());
        let to_file = |path: Module| {
            (1..=path.len()).rev().map(|end| path[..end].to_vec()).find(|it| files.contains_key(it))
        };
        let others = paths.found.into_iter().filter_map(to_file).filter(|other| other != module);
        (module.clone(), others.collect())
    };
    files.iter().map(of_file).collect()
}

/// The files that are in a circle, or that import one.
pub fn tangled(mut imports: Imports) -> Vec<String> {
    while let Some(leaf) =
        imports.iter().find(|(_, others)| others.is_empty()).map(|it| it.0.clone())
    {
        imports.remove(&leaf);
        imports.values_mut().for_each(|others| _ = others.remove(&leaf));
    }
    imports.into_keys().map(|module| module.join("::")).collect()
}

/// Gathers the paths in a file, from the root of its crate.
struct Paths {
    here: Module,
    found: Vec<Module>,
}

impl Paths {
    fn note(&mut self, written: Vec<String>) {
        let mut path = self.here.clone();
        for part in written {
            match &*part {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                "self" => {}
                _ => path.push(part),
            }
        }
        self.found.push(path);
    }

    fn note_use(&mut self, start: &[String], tree: &UseTree) {
        let with = |name: &syn::Ident| [start, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.note_use(&with(&path.ident), &path.tree),
            UseTree::Group(group) => group.items.iter().for_each(|it| self.note_use(start, it)),
            UseTree::Name(name) => self.note(with(&name.ident)),
            UseTree::Rename(rename) => self.note(with(&rename.ident)),
            UseTree::Glob(_) => self.note(start.to_vec()),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.here.push(item.ident.to_string());
        visit::visit_item_mod(self, item);
        self.here.pop();
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.note_use(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.note(path.segments.iter().map(|part| part.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}
