//! Follows a link of a chapter as a browser would, through the site that `mdbook build` writes.
//! [`follow`] is the way in.

mod anchors;
mod preprocessed;

use std::path::{Path, PathBuf};

use dtrun_document::{
    markdown::links::{Link, LinkKind, Target},
    text::did_you_mean,
};

use super::{Origin, Outcome, anchors::unreadable, is_html};
use crate::{
    files::paths,
    workspace::book::{Book, BuiltBook, SiteFile},
};

/// Browsers give up after about as many.
const MOST_REDIRECTS: usize = 20;

/// A link with more `../` too many than this is not taken for a slip.
const MOST_SURPLUS_STEPS: usize = 8;

/// A reader's way from one link to where it ends.
struct Visit<'a> {
    origin: &'a Origin<'a>,
    book: &'a Book,
}

/// A file of the site, and its path there.
struct Destination {
    path: PathBuf,
    built: SiteFile,
}

/// Follows a link, whose target is `written` before mdBook has changed it.
pub(super) fn follow(origin: &Origin, book: &Book, link: &Link, written: &Target) -> Outcome {
    if written.is_external() || (book.site.preprocessors.has_unknown() && written.has_placeholder())
    {
        return Outcome::LeftAlone;
    }
    let visit = Visit { origin, book };
    let address = built_address(link, written.written);
    let target = Target::parse(&address);
    let own_page = book.site.page_of(origin.subject.path);
    if target.path.is_empty() {
        let found = Destination {
            path: own_page,
            built: SiteFile::Chapter(origin.subject.path.to_owned()),
        };
        return visit.arrive(&found, &target, 0);
    }

    let Some(path) = visit.resolve(&own_page, &target.path) else {
        return visit.leave(written);
    };
    let Some(found) = visit.look_up(&path, &target) else {
        return visit.miss(link, written, &target, &path);
    };
    // Messages show the path as its author wrote it.
    let shown = Target {
        path: written.path.clone(),
        ..target
    };
    visit.arrive(&found, &shown, 0)
}

/// The address that the built page has for a link.
fn built_address(link: &Link, written: &str) -> String {
    // Browsers read a backslash as a slash.
    let address = written.replace('\\', "/");
    if link.kind == LinkKind::HtmlResource || address.starts_with('#') {
        return address;
    }
    // mdBook replaces the last `.md` wherever it stands, and keeps only an anchor that follows it.
    match address.rsplit_once(".md") {
        Some((before, after)) if after.starts_with('#') => format!("{before}.html{after}"),
        Some((before, _)) => format!("{before}.html"),
        None => address,
    }
}

impl Visit<'_> {
    /// The path in the site that an address on the page `from` means, unless it leaves the site.
    fn resolve(&self, from: &Path, address: &str) -> Option<PathBuf> {
        let mut path = from.with_file_name("");
        let mut rest = Path::new(address);
        if address.starts_with('/') {
            let on_server = Path::new(address.trim_start_matches('/'));
            path = PathBuf::new();
            rest = on_server
                .strip_prefix(self.book.site.place_on_server())
                .ok()?;
        }
        for part in rest {
            if part == ".." {
                if !path.pop() {
                    return None;
                }
            } else if part != "." {
                path.push(part);
            }
        }
        // `SUMMARY.md` may list a file from above the source folder, whose page is then above the site.
        if path.starts_with("..") {
            return None;
        }
        Some(path)
    }

    /// What a web server answers for a path: that file, or the index of that folder.
    fn look_up(&self, path: &Path, target: &Target) -> Option<Destination> {
        if !target.path.ends_with('/')
            && let Some(built) = self.book.site.get(path)
        {
            return Some(Destination {
                path: path.to_owned(),
                built,
            });
        }
        let index = path.join("index.html");
        Some(Destination {
            built: self.book.site.get(&index)?,
            path: index,
        })
    }

    /// Goes on from a file that exists, after so many redirects.
    fn arrive(&self, found: &Destination, target: &Target, redirects: usize) -> Outcome {
        let moved = self.book.site.moved_anchor(&found.path, &target.anchor);
        match (&found.built, moved) {
            (SiteFile::Chapter(_) | SiteFile::Redirect(_), Some(address)) => {
                self.redirect(found, target, &Target::parse(address), redirects)
            }
            (SiteFile::Redirect(address), None) => {
                // An anchor with no redirect of its own goes along to the new page.
                let mut next = Target::parse(address);
                if !target.anchor.is_empty() {
                    next.anchor.clone_from(&target.anchor);
                }
                self.redirect(found, target, &next, redirects)
            }
            _ => self.find_anchor(found, target),
        }
    }

    /// Takes one redirect, from `target` to `next`. One that leaves the site is taken on trust.
    fn redirect(
        &self,
        from: &Destination,
        target: &Target,
        next: &Target,
        redirects: usize,
    ) -> Outcome {
        if redirects == MOST_REDIRECTS {
            return Outcome::Dead("the redirects never end".to_owned());
        }
        if next.is_external() {
            return Outcome::Live;
        }
        let path = if next.path.is_empty() {
            Some(from.path.clone())
        } else {
            self.resolve(&from.path, &next.path)
        };
        let Some(path) = path else {
            return Outcome::Live;
        };
        let outcome = match self.look_up(&path, next) {
            // A move within a chapter does not load it again, so no further redirect is taken.
            Some(found)
                if found.path == from.path && matches!(found.built, SiteFile::Chapter(_)) =>
            {
                self.find_anchor(&found, next)
            }
            Some(found) => self.arrive(&found, next, redirects + 1),
            None => Outcome::Dead(format!("the built book has no `{}`", path.display())),
        };
        // Only the first redirect is named, since that is the one which the link leads to.
        match outcome {
            Outcome::Dead(why) if redirects == 0 => Outcome::Dead(format!(
                "`{}` is redirected to `{}`, but {why}",
                target.written, next.written
            )),
            outcome => outcome,
        }
    }

    /// The outcome for a link that leaves the site. What is published around a book is not known,
    /// but a link to a file of the project was meant for that file, and one that nearly leads to a
    /// chapter for that chapter.
    fn leave(&self, written: &Target) -> Outcome {
        let subject = self.origin.subject;
        let file = paths::normalized(&subject.path.with_file_name(&written.path));
        let may_be_published = written.path.starts_with('/') || is_html(&file);
        if may_be_published {
            return Outcome::LeftAlone;
        }
        let chapter = self.chapter_without_surplus_steps(&written.path);
        if chapter.is_none() && !subject.checkout.is_visible(&file) {
            return Outcome::LeftAlone;
        }
        Outcome::Dead(format!(
            "`{}` leads out of the book's source folder, so the built book lacks it{}",
            written.path,
            did_you_mean(chapter.map(|chapter| self.address_of(&chapter)))
        ))
    }

    /// The chapter whose file a path would name, if it had fewer `../`.
    fn chapter_without_surplus_steps(&self, written: &str) -> Option<PathBuf> {
        let own_page = self.book.site.page_of(self.origin.subject.path);
        let mut parts: Vec<_> = written.split('/').collect();
        for _ in 0..MOST_SURPLUS_STEPS {
            let step = parts.iter().position(|part| *part == "..")?;
            parts.remove(step);
            if let Some(path) = self.resolve(&own_page, &parts.join("/")) {
                let file = self.book.source.join(path);
                if self.book.chapters.contains(&file) {
                    return Some(file);
                }
            }
        }
        None
    }

    /// The path by which this page can link to the chapter in that file.
    fn address_of(&self, chapter: &Path) -> String {
        let mut path = paths::relative(chapter, paths::folder_of(self.origin.subject.path));
        if self.book.site.is_renamed(chapter) {
            path.set_file_name("index.md");
        } else if !BuiltBook::is_never_copied(chapter) {
            // mdBook turns only `.md` into `.html`.
            path.set_extension("html");
        }
        path.display().to_string()
    }

    /// The outcome for a link to a `path` that the site lacks.
    fn miss(&self, link: &Link, written: &Target, built: &Target, path: &Path) -> Outcome {
        let subject = self.origin.subject;
        let site = &self.book.site;
        // The file that the author had in mind.
        let meant = match self.resolve(&site.page_of(subject.path), &written.path) {
            Some(meant) => self.book.source.join(meant),
            None => self.book.source.join(path),
        };
        if link.kind != LinkKind::Markdown {
            return self.explain_miss(written, built, &meant);
        }
        if site.preprocessors.has_formulas()
            && preprocessed::is_in_formula(subject.text.as_str(), &link.range)
        {
            return Outcome::LeftAlone;
        }
        let resolves_names = site.preprocessors.has_unknown();
        if resolves_names {
            match self.rules() {
                Ok(rules) if rules.contains(&written.path) => return Outcome::LeftAlone,
                Ok(_) => {}
                Err(why) => return unreadable(written, &why),
            }
            if written.is_item() {
                return Outcome::LeftAlone;
            }
        }
        if written.could_be_item() && !meant.exists() {
            let name = &written.path;
            if let Some(chapter) = preprocessed::chapter_named_like(self.book, subject.path, name) {
                let advice = did_you_mean(Some(self.address_of(chapter)));
                return Outcome::Dead(format!("`{name}` does not exist{advice}"));
            }
            if resolves_names {
                return Outcome::LeftAlone;
            }
        }
        self.explain_miss(written, built, &meant)
    }

    /// Says why the site has nothing for the file `meant`, which may well be in the source folder.
    fn explain_miss(&self, written: &Target, built: &Target, meant: &Path) -> Outcome {
        let name = &written.path;
        let markdown = if paths::has_extension(meant, &["html"]) {
            meant.with_extension("md")
        } else {
            meant.to_owned()
        };
        let is_chapter = self.book.chapters.contains(&markdown);
        let why = if meant.is_dir() {
            format!("the folder `{name}` has no index page in the built book")
        } else if is_chapter && self.book.site.is_renamed(&markdown) {
            let (folder, _) = name.rsplit_once('/').unwrap_or((".", name));
            format!(
                "mdBook builds a README as `index.html`, so `{name}` is dead; link to `{folder}/`"
            )
        } else if !is_chapter && BuiltBook::is_never_copied(&markdown) && markdown.is_file() {
            format!("mdBook builds no page for `{name}`, since SUMMARY.md does not list it")
        } else if meant.is_file() && built.path != written.path {
            format!(
                "mdBook turns `{}` into `{}`, which does not exist",
                written.written, built.written
            )
        } else if meant.is_file() {
            format!("mdBook does not copy `{name}` into the built book")
        } else {
            return self.origin.no_such_file(meant, name);
        };
        Outcome::Dead(why)
    }
}
