#pragma once

#include <functional>

#include "harness/environment/installation.hpp"

// What is searched: commits, environments, or a package's versions.

namespace torchgauge {

struct Revision {
  std::string id;     ///< A full commit, a Python, or a version.
  std::string title;  ///< A commit's subject.
  JSON_FIELDS(id, title)
};

struct Revisions {
  std::vector<Revision> list;  ///< From the good end to the bad one.
  Json recipe;                 ///< All else that decides what is measured.
  /// Makes a revision ready to run, in a folder that may hold another. Throws an EnvironmentError
  /// if it does not build.
  std::function<PythonChoice(const Revision&, const fs::path& folder, Progress&)> provide;
};

struct GitRange {
  fs::path repository;
  std::string good;
  std::string bad;
  std::string build;                ///< A shell command, or empty.
  std::optional<std::string> path;  ///< By default `src` if the tree has that, and else its top.
};

/// The top of the checkout that holds this folder.
fs::path top_of_checkout(const fs::path& folder);

/// The bad commit's first parents, back to the good one. The repository is only read.
Revisions commits_of(const GitRange& range, const std::string& python);

Revisions environments_of(const std::vector<std::string>& pythons);

/// Each is installed apart, with what it depends on, and leads the Python's own packages.
Revisions versions_of_package(const std::string& package, const std::vector<std::string>& versions,
                              const std::string& python);

}  // namespace torchgauge
