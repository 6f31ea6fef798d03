//! What `mdbook build` writes, worked out without building.
//!
//! A path in the site is relative to its root, as `guide/index.html` is.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use mdbook_core::config::HtmlConfig;
use mdbook_markdown::MarkdownOptions;

use super::manifest::Manifest;
use crate::files::paths;

/// A chapter as `SUMMARY.md` lists it. Drafts are left out, since they get no page.
#[derive(Debug)]
pub(crate) struct Listed {
    pub(crate) title: String,
    pub(crate) file: PathBuf,
}

/// A file of the site.
#[derive(Debug, Clone)]
pub(crate) enum Built {
    /// The page of the chapter in that file.
    Chapter(PathBuf),
    /// That file of the source folder, unchanged.
    Copy(PathBuf),
    /// A page that sends the browser on to that address.
    Redirect(String),
    /// The page for wrong addresses, from that file if the book has its own.
    NotFound(Option<PathBuf>),
    /// All chapters on one page.
    Print,
    /// A style, script, font or the like.
    Asset,
}

/// Where each anchor that has left a page went.
type MovedAnchors = HashMap<String, String>;

/// The entries of `[output.html.redirect]` for one page.
#[derive(Default)]
struct Redirects {
    page: Option<String>,
    anchors: MovedAnchors,
}

#[derive(Debug)]
pub(crate) struct BuiltBook {
    /// The folder of `book.toml`.
    pub(crate) folder: PathBuf,
    /// In reading order, with those that cannot be read.
    pub(crate) listed: Vec<Listed>,
    /// Whether `{{#include}}` is expanded, and not shown as it is written.
    pub(crate) has_includes: bool,
    source: PathBuf,
    build_folder: PathBuf,
    html: HtmlConfig,
    renames_readme: bool,
    /// All but the copies, which are looked up on disk.
    generated: HashMap<PathBuf, Built>,
    moved: HashMap<PathBuf, MovedAnchors>,
}

impl BuiltBook {
    pub(super) fn new(
        folder: &Path,
        source: &Path,
        manifest: Manifest,
        listed: Vec<Listed>,
    ) -> Self {
        let mut site = Self {
            folder: folder.to_owned(),
            listed,
            // Another preprocessor may have taken the place of mdBook's own.
            has_includes: manifest.runs("links") || manifest.runs_other_programs(),
            source: source.to_owned(),
            build_folder: paths::normalized(&folder.join(&manifest.build.build_dir)),
            renames_readme: manifest.runs("index"),
            html: manifest.output.html,
            generated: HashMap::new(),
            moved: HashMap::new(),
        };
        // The order is mdBook's, in which a later file replaces an earlier one of the same name.
        let redirects = redirects_by_page(&site.html);
        for asset in super::theme::assets(&site.html, &site.theme_folder()) {
            site.generated.insert(asset, Built::Asset);
        }
        site.add_chapters(&redirects);
        site.add_not_found_page();
        if site.html.print.enable {
            site.generated.insert("print.html".into(), Built::Print);
        }
        site.add_redirect_pages(redirects);
        site
    }

    fn add_chapters(&mut self, redirects: &BTreeMap<String, Redirects>) {
        for (number, chapter) in self.listed.iter().enumerate() {
            let own_page = self.page_of(&chapter.file);
            // mdBook finds a chapter's redirects only if they are written with the leading slash.
            let own_redirects = redirects.get(&format!("/{}", own_page.display()));
            let mut pages = vec![own_page];
            if number == 0 {
                pages.push("index.html".into());
            }
            for page in pages {
                let moved = own_redirects.map(|redirects| redirects.anchors.clone());
                self.moved.insert(page.clone(), moved.unwrap_or_default());
                self.generated
                    .insert(page, Built::Chapter(chapter.file.clone()));
            }
        }
    }

    fn add_not_found_page(&mut self) {
        let file = match self.html.input_404.as_deref() {
            Some("") => return,
            Some(name) => Some(paths::normalized(&self.source.join(name))),
            None => Some(self.source.join("404.md")).filter(|file| file.exists()),
        };
        let page = paths::normalized(Path::new(&self.html.get_404_output_file()));
        self.generated.insert(page, Built::NotFound(file));
    }

    /// A redirect never replaces a page.
    fn add_redirect_pages(&mut self, redirects: BTreeMap<String, Redirects>) {
        for (address, redirects) in redirects {
            let page = paths::normalized(Path::new(address.trim_start_matches('/')));
            if let Some(destination) = redirects.page
                && !self.generated.contains_key(&page)
            {
                self.moved.insert(page.clone(), redirects.anchors);
                self.generated.insert(page, Built::Redirect(destination));
            }
        }
    }

    /// Where the chapter in that file is built.
    pub(crate) fn page_of(&self, chapter: &Path) -> PathBuf {
        let path = paths::relative(chapter, &self.source);
        if self.is_renamed(chapter) {
            path.with_file_name("index.html")
        } else {
            path.with_extension("html")
        }
    }

    /// Whether the chapter in that file is a README that becomes its folder's index.
    pub(crate) fn is_renamed(&self, chapter: &Path) -> bool {
        self.renames_readme
            && chapter
                .file_stem()
                .is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
    }

    /// The file at that path of the site.
    pub(crate) fn get(&self, path: &Path) -> Option<Built> {
        // mdBook copies last, and leaves out only what ends in `.md`, in lower case.
        let file = self.source.join(path);
        let is_markdown = file.extension().is_some_and(|extension| extension == "md");
        let is_old_output =
            self.build_folder.starts_with(&self.source) && file.starts_with(&self.build_folder);
        if !is_markdown && !is_old_output && file.is_file() {
            return Some(Built::Copy(file));
        }
        self.generated.get(path).cloned()
    }

    /// The address that an anchor of a page is redirected to.
    pub(crate) fn moved_anchor(&self, page: &Path, anchor: &str) -> Option<&str> {
        self.moved.get(page)?.get(anchor).map(String::as_str)
    }

    /// Where the site lies on its server, without the slashes around it: `""` or `docs/book`.
    pub(crate) fn place_on_server(&self) -> &str {
        let url = self.html.site_url.as_deref().unwrap_or("/");
        let path = match url.split_once("//") {
            Some((_scheme, rest)) => rest.split_once('/').map_or("", |(_host, path)| path),
            None => url,
        };
        path.trim_matches('/')
    }

    pub(crate) fn theme_folder(&self) -> PathBuf {
        paths::normalized(&self.html.theme_dir(&self.folder))
    }

    pub(crate) fn markdown_options(&self) -> MarkdownOptions {
        let mut options = MarkdownOptions::default();
        options.smart_punctuation = self.html.smart_punctuation;
        options.definition_lists = self.html.definition_lists;
        options.admonitions = self.html.admonitions;
        options
    }
}

fn redirects_by_page(html: &HtmlConfig) -> BTreeMap<String, Redirects> {
    let mut pages: BTreeMap<String, Redirects> = BTreeMap::new();
    for (address, destination) in &html.redirect {
        if let Some((page, anchor)) = address.rsplit_once('#') {
            let anchor = percent_encoding::percent_decode_str(anchor)
                .decode_utf8_lossy()
                .into_owned();
            pages
                .entry(page.to_owned())
                .or_default()
                .anchors
                .insert(anchor, destination.clone());
        } else {
            pages.entry(address.clone()).or_default().page = Some(destination.clone());
        }
    }
    pages
}
