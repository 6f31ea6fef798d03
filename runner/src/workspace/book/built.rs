//! What `mdbook build` writes, worked out without building: [`BuiltBook`].
//!
//! A path in the site is relative to its root, as `guide/index.html` is.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use dtrun_document::markdown::links::{ChapterOptions, percent_decoded};
use mdbook_core::config::HtmlConfig;

use super::{manifest::Manifest, preprocessors::Preprocessors};
use crate::files::paths;

/// A chapter as `SUMMARY.md` lists it. Drafts are left out, since they get no page.
#[derive(Debug)]
pub(crate) struct ListedChapter {
    /// The text of its link, which the print page shows if the chapter has no title.
    pub(crate) title: String,
    pub(crate) file: PathBuf,
}

/// A file of the site.
#[derive(Debug, Clone)]
pub(crate) enum SiteFile {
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
    /// Where the page as a whole went.
    page: Option<String>,
    anchors: MovedAnchors,
}

/// The site that a book is built into.
#[derive(Debug)]
pub(crate) struct BuiltBook {
    /// The folder of `book.toml`, or where that would be.
    pub(crate) folder: PathBuf,
    /// In reading order, with those that cannot be read.
    pub(crate) listed: Vec<ListedChapter>,
    /// Whether `{{#include}}` is expanded, and not shown as it is written.
    pub(crate) has_includes: bool,
    /// The other programs that rewrite its pages.
    pub(crate) preprocessors: Preprocessors,
    /// The folder of its chapters.
    source: PathBuf,
    /// The folder that mdBook writes the site to.
    build_folder: PathBuf,
    html: HtmlConfig,
    /// Whether a README becomes its folder's `index.html`.
    renames_readme: bool,
    /// All but the copies, which are looked up on disk.
    generated: HashMap<PathBuf, SiteFile>,
    /// By the page that they have left.
    moved: HashMap<PathBuf, MovedAnchors>,
}

impl BuiltBook {
    pub(super) fn new(
        folder: &Path,
        source: &Path,
        manifest: Manifest,
        listed: Vec<ListedChapter>,
    ) -> Self {
        let preprocessors = manifest.preprocessors();
        let mut site = Self {
            folder: folder.to_owned(),
            listed,
            // Another preprocessor may have taken the place of mdBook's own.
            has_includes: manifest.runs("links") || preprocessors.has_unknown(),
            preprocessors,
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
            site.generated.insert(asset, SiteFile::Asset);
        }
        site.add_chapters(&redirects);
        site.add_not_found_page();
        if site.html.print.enable {
            site.generated.insert("print.html".into(), SiteFile::Print);
        }
        site.add_redirect_pages(redirects);
        site
    }

    /// Gives each chapter its page. The first is the site's front page as well.
    fn add_chapters(&mut self, redirects: &BTreeMap<String, Redirects>) {
        for (number, chapter) in self.listed.iter().enumerate() {
            let own_page = self.page_of(&chapter.file);
            // mdBook finds a chapter's redirects only if they are written with the leading slash.
            let own_redirects = redirects.get(&format!("/{}", own_page.display()));
            let moved = match own_redirects {
                Some(redirects) => redirects.anchors.clone(),
                None => MovedAnchors::new(),
            };
            let mut pages = vec![own_page];
            if number == 0 {
                pages.push("index.html".into());
            }
            for page in pages {
                self.moved.insert(page.clone(), moved.clone());
                self.generated
                    .insert(page, SiteFile::Chapter(chapter.file.clone()));
            }
        }
    }

    /// An empty `input-404` turns the page off.
    fn add_not_found_page(&mut self) {
        let usual = self.source.join("404.md");
        let file = match self.html.input_404.as_deref() {
            Some("") => return,
            Some(name) => Some(paths::normalized(&self.source.join(name))),
            None if usual.exists() => Some(usual),
            None => None,
        };
        let page = paths::normalized(Path::new(&self.html.get_404_output_file()));
        self.generated.insert(page, SiteFile::NotFound(file));
    }

    /// A redirect never replaces a page.
    fn add_redirect_pages(&mut self, redirects: BTreeMap<String, Redirects>) {
        for (address, redirects) in redirects {
            let page = paths::normalized(Path::new(address.trim_start_matches('/')));
            if let Some(destination) = redirects.page
                && !self.generated.contains_key(&page)
            {
                self.moved.insert(page.clone(), redirects.anchors);
                self.generated.insert(page, SiteFile::Redirect(destination));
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

    /// Whether a file is kept out of the site unless it is a chapter. mdBook leaves out only what
    /// ends in `.md`, in lower case.
    pub(crate) fn is_never_copied(file: &Path) -> bool {
        file.extension().is_some_and(|extension| extension == "md")
    }

    /// The file at that path of the site.
    pub(crate) fn get(&self, path: &Path) -> Option<SiteFile> {
        // mdBook copies last, so a copy replaces what was generated.
        let file = self.source.join(path);
        let is_old_output =
            self.build_folder.starts_with(&self.source) && file.starts_with(&self.build_folder);
        if !Self::is_never_copied(&file) && !is_old_output && file.is_file() {
            return Some(SiteFile::Copy(file));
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
        let Some((_scheme, rest)) = url.split_once("//") else {
            return url.trim_matches('/');
        };
        let (_host, path) = rest.split_once('/').unwrap_or((rest, ""));
        path.trim_matches('/')
    }

    /// The folder whose files take the place of the default theme's. It need not exist.
    pub(crate) fn theme_folder(&self) -> PathBuf {
        paths::normalized(&self.html.theme_dir(&self.folder))
    }

    /// How its chapters are turned into HTML.
    pub(crate) fn chapter_options(&self) -> ChapterOptions {
        ChapterOptions {
            smart_punctuation: self.html.smart_punctuation,
            definition_lists: self.html.definition_lists,
            admonitions: self.html.admonitions,
            rules: self.preprocessors.has_unknown(),
        }
    }
}

/// Groups the redirects by the address of their page, as it is written.
fn redirects_by_page(html: &HtmlConfig) -> BTreeMap<String, Redirects> {
    let mut pages: BTreeMap<String, Redirects> = BTreeMap::new();
    for (address, destination) in &html.redirect {
        if let Some((page, anchor)) = address.rsplit_once('#') {
            let redirects = pages.entry(page.to_owned()).or_default();
            redirects
                .anchors
                .insert(percent_decoded(anchor), destination.clone());
        } else {
            pages.entry(address.clone()).or_default().page = Some(destination.clone());
        }
    }
    pages
}
