#include "client/workflow/schedulers/slurm_commands.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>

#include "client/workflow/base/text.h"

namespace graphd::workflow {
namespace {

// Each would keep a job from running its batch once, in its folder, under its name.
const Names kOwnOptions = {"array", "chdir", "wait", "wrap", "test-only"};

bool IsMadeOf(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return absl::ascii_isalnum(c) || punctuation.find(c) != std::string::npos;
  });
}

std::string ForShell(const std::string& word) {
  return IsMadeOf(word, "_-./") ? word
                                : '\'' + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + '\'';
}

// sbatch has quoting rules of its own. To the shell the line is a comment.
std::string ForDirective(const Setting& value) {
  Names items;
  for (const Setting& item : value.Items()) items.push_back(item.Text());
  const std::string text = absl::StrJoin(items, ",");
  if (Printable(text) != text)
    value.Refuse("'{}' must be one line, without control characters", value.key);
  if (IsMadeOf(text, "_-./:,=%@+")) return text;
  return '"' + absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}) + '"';
}

std::string Directive(const Setting& option) {
  const std::string name = absl::StrReplaceAll(option.key, {{"_", "-"}});
  if (!IsMadeOf(name, "-") || name.starts_with('-'))
    option.Refuse("'{}' cannot be an option of sbatch", option.key);
  if (std::ranges::count(kOwnOptions, name) > 0)
    option.Refuse("graphd cannot run a job with --{}", name);
  const bool plain = option.form == Setting::Form::kPlain;
  const std::string word = absl::AsciiStrToLower(option.text);
  if (option.form == Setting::Form::kNull || (plain && word == "false") || name == "job-name")
    return "";
  return fmt::format("#SBATCH --{}{}\n", name,
                     plain && word == "true" ? "" : '=' + ForDirective(option));
}

// The lines that a command prints, on either stream.
Names LinesOf(std::string_view name, const std::string& command) {
  FILE* pipe = popen(fmt::format("({}) 2>&1 </dev/null", command).c_str(), "re");
  Require(pipe != nullptr, kUnreachable, "cannot start {}", name);
  std::string output;
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) output += static_cast<char>(byte);
  const Names lines = absl::StrSplit(output, '\n', absl::SkipWhitespace());
  Require(pclose(pipe) == 0, kUnreachable, "{} failed: {}", name, absl::StrJoin(lines, "; "));
  return lines;
}

}  // namespace

JobScript::JobScript(const Setting& options) {
  for (const Setting& option : options.Entries()) {
    if (option.key != "environs") directives_ += Directive(option);
  }
  for (const Setting& lines : options.Get("environs", "").Items()) environs_ += lines.Text() + '\n';
}

std::string JobScript::For(const std::string& name, const Names& command) const {
  std::string script = fmt::format(
      "#!/bin/bash -l\n#SBATCH --output={0}.log\n{1}#SBATCH --job-name={0}\n\n"
      "graphd_folder=$PWD\nunset GRAPHD_TARGET\n{2}\ncd \"$graphd_folder\" && exec",
      name, directives_, environs_);
  for (const std::string& word : command) script += ' ' + ForShell(word);
  return script + '\n';
}

std::string Submit(const fs::path& script) {
  const Names lines = LinesOf("sbatch", fmt::format("cd {} && unset SBATCH_JOB_NAME && sbatch {}",
                                                    ForShell(fs::absolute(script).parent_path()),
                                                    ForShell(script.filename())));
  constexpr std::string_view kSubmitted = "Submitted batch job ";
  for (const std::string& line : lines) {
    if (line.starts_with(kSubmitted)) return line.substr(kSubmitted.size());
  }
  return absl::StrJoin(lines, "; ");
}

std::set<std::string> QueuedJobNames() {
  const Names lines = LinesOf(
      "squeue",
      fmt::format("unset SQUEUE_ACCOUNT SQUEUE_NAMES SQUEUE_PARTITION SQUEUE_QOS SQUEUE_STATES; "
                  "squeue --all --noheader --user={} --format=%j",
                  getuid()));
  return {lines.begin(), lines.end()};
}

}  // namespace graphd::workflow
