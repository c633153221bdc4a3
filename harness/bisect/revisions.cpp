#include "harness/bisect/revisions.hpp"

#include <thread>

#include "harness/process/run_command.hpp"

namespace torchgauge {
namespace {

std::vector<std::string> git(const fs::path& folder, const std::vector<std::string>& words) {
  // In a git hook these would lead every command to the user's own checkout.
  Command command{.arguments = {"env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u",
                                "GIT_INDEX_FILE", "git", "-C", folder, "-c",
                                "core.hooksPath=/dev/null", "-c", "log.showSignature=false"}};
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  try {
    return run_command(command);
  } catch (const EnvironmentError& error) {
    const std::string_view text = error.what();
    throw EnvironmentError("git {}{}", words.front(), text.substr(text.find(' ')));
  }
}

std::vector<Revision> logged_commits(const fs::path& repository, std::vector<std::string> words) {
  words.insert(words.begin(), {"log", "--reverse", "--first-parent", "--format=%H %s"});
  words.emplace_back("--");
  std::vector<Revision> commits;
  for (const std::string& line : git(repository, words)) {
    const std::size_t space = std::min(line.find(' '), line.size());
    commits.push_back(
        {.id = line.substr(0, space), .title = std::string(trim(line.substr(space)))});
  }
  return commits;
}

Revision commit_named(const fs::path& repository, std::string_view flag, const std::string& name) {
  try {
    return logged_commits(repository, {"-1", "--end-of-options", name + "^{commit}"}).at(0);
  } catch (const EnvironmentError&) {
    throw InputError("{}: {} has no commit \"{}\"; fetch it, or name another", flag,
                     repository.string(), name);
  }
}

void check_out(const fs::path& repository, const std::string& commit, const fs::path& tree) {
  if (!fs::exists(tree)) {
    const TemporaryFolder staging(tree.parent_path());
    // The clone borrows the repository's objects, and unlike a worktree leaves no trace in it.
    git(repository,
        {"clone", "--quiet", "--shared", "--no-checkout", ".", staging.path() / "tree"});
    fs::rename(staging.path() / "tree", tree);
  }
  fs::remove(tree / ".git/index.lock");  // Of a search that was killed.
  // Python takes a file for unchanged if it has the same size and was written in the same second.
  std::this_thread::sleep_until(
      std::chrono::file_clock::to_sys(fs::last_write_time(tree / ".git")) +
      std::chrono::milliseconds(1050));
  git(tree, {"checkout", "--quiet", "--force", "--detach", commit});
  git(tree, {"clean", "--quiet", "--force", "-d"});
  if (fs::exists(tree / ".gitmodules"))
    git(tree, {"submodule", "update", "--quiet", "--init", "--recursive", "--force"});
}

}  // namespace

fs::path top_of_checkout(const fs::path& folder) {
  try {
    const bool is_bare = git(folder, {"rev-parse", "--is-bare-repository"}).at(0) == "true";
    return git(folder, {"rev-parse", is_bare ? "--absolute-git-dir" : "--show-toplevel"}).at(0);
  } catch (const EnvironmentError& error) {
    throw InputError("--repo: {}: {}", folder.string(), error.what());
  }
}

Revisions commits_of(const GitRange& range, const std::string& python) {
  const Revision good = commit_named(range.repository, "--good", range.good);
  const Revision bad = commit_named(range.repository, "--bad", range.bad);
  if (good.id == bad.id) throw InputError("--good and --bad are both commit {:.10}", good.id);
  if (!logged_commits(range.repository, {"-1", bad.id + ".." + good.id}).empty())
    throw InputError("--good: {} is no ancestor of {}; the good commit must be the older one",
                     range.good, range.bad);
  std::vector<Revision> list = logged_commits(range.repository, {good.id + ".." + bad.id});
  list.insert(list.begin(), good);

  const auto provide = [=](const Revision& commit, const fs::path& tree, Progress& progress) {
    progress.stage(fmt::format("checking out {:.10}", commit.id));
    check_out(range.repository, commit.id, tree);
    const fs::path path = tree / range.path.value_or(fs::is_directory(tree / "src") ? "src" : "");
    if (!range.build.empty()) {
      progress.stage(fmt::format("building {:.10}", commit.id));
      Command build{
          .arguments = {"sh", "-c", R"(cd "$0" && eval "$1" </dev/null)", tree, range.build},
          .environment = leading_python_path(path)};
      build.environment["TORCHGAUGE_PYTHON"] = python;
      run_command(build, [&](const std::string& line) { progress.detail(line); });
    }
    return PythonChoice{.leading_path = path};
  };
  return {.list = list, .recipe = {range.build, range.path}, .provide = provide};
}

Revisions environments_of(const std::vector<std::string>& pythons) {
  Revisions revisions{.provide = [](const Revision& python, const fs::path&, Progress&) {
    return PythonChoice{.executable = python.id};
  }};
  for (const std::string& python : pythons) revisions.list.push_back({.id = python});
  return revisions;
}

Revisions versions_of_package(const std::string& package, const std::vector<std::string>& versions,
                              const std::string& python) {
  const auto provide = [=](const Revision& version, const fs::path& folder, Progress& progress) {
    progress.stage("installing " + version.title);
    fs::remove_all(folder);
    run_command({.arguments = {python, "-m", "pip", "install", "--no-input", "--no-compile",
                               "--target", folder, "--", package + "==" + version.id}},
                [&](const std::string& line) { progress.detail(line); });
    return PythonChoice{.leading_path = folder};
  };
  Revisions revisions{.recipe = package, .provide = provide};
  for (const std::string& version : versions)
    revisions.list.push_back({.id = version, .title = fmt::format("{} {}", package, version)});
  return revisions;
}

}  // namespace torchgauge
