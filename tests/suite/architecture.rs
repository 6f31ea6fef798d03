//! The code has the shape that ARCHITECTURE.md gives it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use syn::visit::{self, Visit};

/// A module's path from its crate's root.
type ModulePath = Vec<String>;

/// The paths into its own crate that each module of a crate names, outside its tests.
#[derive(Default)]
struct Crate {
    paths: BTreeMap<ModulePath, Vec<ModulePath>>,
    /// What each name that a module imports stands for.
    imports: BTreeMap<ModulePath, ModulePath>,
}

/// Finds the paths that one file names.
#[derive(Default)]
struct PathSearch {
    paths: Vec<Vec<String>>,
    /// Each name that it imports, with its path.
    imports: Vec<(String, Vec<String>)>,
}

impl PathSearch {
    fn add_imports(&mut self, prefix: &[String], tree: &syn::UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.add_imports(&with(&path.ident), &path.tree),
            syn::UseTree::Name(name) if name.ident == "self" => self.paths.push(prefix.to_vec()),
            syn::UseTree::Name(name) => self
                .imports
                .push((name.ident.to_string(), with(&name.ident))),
            syn::UseTree::Rename(name) => self
                .imports
                .push((name.rename.to_string(), with(&name.ident))),
            syn::UseTree::Glob(_) => self.paths.push(prefix.to_vec()),
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.add_imports(prefix, item);
                }
            }
        }
    }
}

impl Visit<'_> for PathSearch {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_imports(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(
                path.segments
                    .iter()
                    .map(|segment| segment.ident.to_string())
                    .collect(),
            );
        }
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The source files below a folder, each with its module's path. Tests and binaries are left out.
fn source_files(folder: &Path, module: &[String]) -> Vec<(ModulePath, PathBuf)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let child = [module, std::slice::from_ref(&name)].concat();
        if name == "tests" || name == "bin" {
            continue;
        }
        if path.is_dir() {
            files.extend(source_files(&path, &child));
        } else if name == "mod" || name == "lib" {
            files.push((module.to_vec(), path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push((child, path));
        }
    }
    files
}

/// A path as it is written in `module`, from the crate's root. One into another crate becomes a path
/// to something in `module` itself, which makes no edge.
fn absolute(module: &[String], written: &[String]) -> ModulePath {
    let mut path = module.to_vec();
    for segment in written {
        match segment.as_str() {
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" => {}
            _ => path.push(segment.clone()),
        }
    }
    path
}

impl Crate {
    fn read(name: &str) -> Self {
        let mut found = Self::default();
        for (module, file) in source_files(&repository().join(name).join("src"), &[]) {
            let mut search = PathSearch::default();
            search.visit_file(&syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap());
            for (name, written) in search.imports {
                found
                    .imports
                    .insert([&module[..], &[name]].concat(), absolute(&module, &written));
                search.paths.push(written);
            }
            let paths = search
                .paths
                .iter()
                .map(|written| absolute(&module, written))
                .collect();
            found.paths.insert(module, paths);
        }
        found
    }

    /// The module that defines what a path names, through any re-exports.
    fn home_of(&self, path: &[String]) -> ModulePath {
        let length = (0..=path.len())
            .rfind(|&length| self.paths.contains_key(&path[..length]))
            .unwrap();
        match path.get(..=length).and_then(|item| self.imports.get(item)) {
            Some(origin) if !origin.starts_with(&path[..=length]) => {
                self.home_of(&[origin, &path[length + 1..]].concat())
            }
            _ => path[..length].to_vec(),
        }
    }

    /// For each module, the others with the same parent that it or its descendants use.
    fn uses(&self) -> BTreeMap<String, BTreeSet<String>> {
        let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (module, paths) in &self.paths {
            for home in paths.iter().map(|path| self.home_of(path)) {
                if let Some(level) = module
                    .iter()
                    .zip(&home)
                    .position(|(own, other)| own != other)
                {
                    uses.entry(module[..=level].join("::"))
                        .or_default()
                        .insert(home[..=level].join("::"));
                }
            }
        }
        uses
    }
}

/// Drops the modules that use none of the rest, or that none of the rest uses, until only cycles remain.
fn cycles(mut uses: BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    loop {
        let before = uses.clone();
        for used in uses.values_mut() {
            used.retain(|other| before.contains_key(other));
        }
        uses.retain(|module, used| {
            !used.is_empty() && before.values().any(|others| others.contains(module))
        });
        if uses == before {
            return uses;
        }
    }
}

#[test]
fn no_modules_use_each_other_in_a_cycle() {
    let mut found = BTreeMap::new();
    for name in ["document", "sandbox", "targets", "runner"] {
        let cycles = cycles(Crate::read(name).uses());
        if !cycles.is_empty() {
            found.insert(name, cycles);
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

/// The rows of the table of modules in ARCHITECTURE.md: each module's name, and the names in its last cell.
fn documented_modules() -> Vec<(String, BTreeSet<String>)> {
    let page = fs::read_to_string(repository().join("ARCHITECTURE.md")).unwrap();
    let (_, table) = page
        .split_once("| Module | Job | Uses |\n| --- | --- | --- |\n")
        .unwrap();
    let mut rows = Vec::new();
    for line in table.lines().take_while(|line| line.starts_with('|')) {
        let cells: Vec<_> = line.split('|').collect();
        // Every second piece lies between backquotes.
        let used = cells[3]
            .split('`')
            .skip(1)
            .step_by(2)
            .map(str::to_owned)
            .collect();
        rows.push((cells[1].trim().trim_matches('`').to_owned(), used));
    }
    rows
}

#[test]
fn the_table_of_modules_is_true_of_the_imports() {
    let runner = Crate::read("runner");
    let mut uses = runner.uses();
    let mut actual = BTreeMap::new();
    for module in runner.paths.keys() {
        if let [name] = &module[..] {
            actual.insert(name.clone(), uses.remove(name).unwrap_or_default());
        }
    }

    let mut above = BTreeSet::new();
    let mut documented = BTreeMap::new();
    for (name, used) in documented_modules() {
        assert!(
            used.is_subset(&above),
            "`{name}` uses a module that stands below it"
        );
        above.insert(name.clone());
        documented.insert(name, used);
    }
    assert_eq!(documented, actual);
}
