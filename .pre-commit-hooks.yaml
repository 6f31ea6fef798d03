# Both use the `dtrun` in PATH. They take no file names, since a change to the library can break
# the examples of any document.
- id: dtrun
  name: dtrun
  description: Check the Rust examples, transcripts and links in documentation
  entry: dtrun --quiet
  language: system
  files: \.(md|rs|toml)$
  pass_filenames: false

- id: dtrun-fmt
  name: dtrun fmt
  description: Format the Rust examples in documentation
  entry: dtrun fmt
  language: system
  files: \.(md|rs)$
  pass_filenames: false
