#include "daemon/export/documents.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "agents/gateway/gateway.hpp"
#include "agents/gateway/http_client.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "base/time.hpp"
#include "trajectories/wire/anthropic_reply.hpp"
#include "trajectories/wire/chat_messages.hpp"

namespace opsmith::daemon {
namespace {

constexpr size_t kShortPassageBytes = 400;
constexpr size_t kLongPassageBytes = 6000;
constexpr size_t kMaxDocumentFileBytes = 16 * base::kMiB;

constexpr const char* kAskForQuestions =
    "The user gives you a passage of AscendC's documentation. Write up to three questions that a kernel developer "
    "might "
    "ask, and that the passage answers, each with its answer. A question must make sense without the passage, so name "
    "the function or the feature. Say nothing that the passage does not say, and write in its language. Reply with "
    R"(JSON alone: [{"question": "...", "answer": "..."}], or [] if it teaches nothing.)";

struct Passage {
  std::string file;
  std::string text;
  Json reply;  ///< `pairs` and `at_ms`; null if the model's was not that.
};

std::vector<Passage> read_passages(const fs::path& folder, ExportJob& job) {
  if (!fs::is_directory(folder)) throw base::Error("--docs {} is not a folder", folder.native());
  std::set<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const std::string ending = base::lower_case(entry->path().extension());
    if (entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() &&
               (ending == ".md" || ending == ".markdown" || ending == ".rst" || ending == ".txt")) {
      files.insert(entry->path());
    } else if (ending == ".pdf" || ending == ".html" || ending == ".docx") {
      job.warn(fmt::format("{} is left out; convert it to Markdown", entry->path().native()));
    }
  }
  std::vector<Passage> passages;
  for (const fs::path& file : files) {
    for (std::string& text : passages_of(base::read_text_file(file, kMaxDocumentFileBytes))) {
      job.redact(text);
      passages.push_back({file.lexically_relative(folder), std::move(text)});
    }
  }
  if (passages.empty()) throw base::Error("--docs {} has no .md, .rst or .txt file with text in it", folder.native());
  return passages;
}

/// Null unless the text holds a list of questions with answers.
Json pairs_in(std::string_view text) {
  if (const size_t reasoning_end = text.rfind("</think>"); reasoning_end != std::string_view::npos)
    text.remove_prefix(reasoning_end);
  const size_t start = text.find('[');
  const size_t end = text.rfind(']');
  if (start == std::string_view::npos || end == std::string_view::npos || end < start) return nullptr;
  const Json pairs = base::parse_python_json(text.substr(start, end + 1 - start));
  const auto is_whole = [](const Json& pair) {
    return !base::trim(base::text_member(pair, "question")).empty() &&
           !base::trim(base::text_member(pair, "answer")).empty();
  };
  return pairs.is_array() && std::all_of(pairs.begin(), pairs.end(), is_whole) ? pairs : Json();
}

/// Through a gateway, for its pool, its retries and its two protocols.
class Questioner {
 public:
  explicit Questioner(agents::Provider provider) : gateway_(std::move(provider)) {}

  std::string ask(const std::string& body) {
    agents::AttemptTraffic attempt_traffic(gateway_.pool(), {}, account_);
    const agents::Gateway::Registration registration(gateway_, attempt_traffic, {});
    std::optional<trajectories::AnthropicReply> reply;
    agents::HttpClient().post({.url = "http://gateway/v1/messages",
                               .unix_socket = gateway_.socket(),
                               .headers = {{"x-api-key", registration.token()}, {"content-type", "application/json"}},
                               .body = body,
                               .on_head =
                                   [&](int status, const agents::Headers& headers) {
                                     reply.emplace(status, agents::header(headers, "content-type"));
                                   },
                               .on_data = [&](std::string_view bytes) { reply->feed(bytes); }});
    reply->finish();
    if (reply->message().is_null()) throw base::Error("--docs: the model did not answer: {}", reply->error());
    return trajectories::joined_blocks(base::member(reply->message(), "content"), "text");
  }

 private:
  agents::Account account_;
  agents::Gateway gateway_;
};

void question(Passage& passage, Questioner& questioner, const std::string& model, const fs::path& cache) {
  const std::string body = base::dump(
      Json{{"model", model},
           {"max_tokens", 8192},
           {"system", kAskForQuestions},
           {"messages", {{{"role", "user"}, {"content", "From " + passage.file + ":\n\n" + passage.text}}}}});
  const fs::path kept = cache / (base::digest({body}) + ".json");
  if (fs::exists(kept)) return void(passage.reply = base::parse_json(base::read_file(kept), kept.native()));
  const Json pairs = pairs_in(questioner.ask(body));
  if (pairs.is_null()) return;
  passage.reply = {{"pairs", pairs}, {"at_ms", base::now_ms()}};
  base::write_atomically(kept, base::dump(passage.reply));
}

}  // namespace

std::vector<std::string> passages_of(const std::string& document) {
  std::vector<std::string> passages{""};
  bool is_in_code = false;
  for (const std::string& whole_line : base::split(document, '\n')) {
    const size_t size = passages.back().size();
    const bool is_a_heading = !is_in_code && whole_line.starts_with('#') && !whole_line.starts_with("#include");
    const bool is_a_gap = !is_in_code && base::trim(whole_line).empty();
    if ((is_a_heading && size >= kShortPassageBytes) || (is_a_gap && size >= kLongPassageBytes / 2))
      passages.emplace_back();
    if (base::trim(whole_line).starts_with("```")) is_in_code = !is_in_code;
    for (std::string_view line = whole_line;;) {
      size_t taken = std::min(line.size(), kLongPassageBytes);
      while (taken < line.size() && (static_cast<unsigned char>(line[taken]) & 0xC0) == 0x80) ++taken;
      if (passages.back().size() + taken > kLongPassageBytes) passages.emplace_back();
      passages.back() += line.substr(0, taken);
      line.remove_prefix(taken);
      if (line.empty()) break;
    }
    passages.back() += '\n';
  }
  for (std::string& passage : passages) passage = std::string(base::trim(passage));
  std::erase(passages, "");
  return passages;
}

std::vector<DocumentRow> question_documents(const fs::path& folder, const agents::Provider& provider, int jobs,
                                            const fs::path& cache, ExportJob& job) {
  std::vector<Passage> passages = read_passages(folder, job);
  Questioner questioner(provider);
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> threads(jobs);
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      try {
        for (size_t i = next++; i < passages.size(); i = next++)
          question(passages[i], questioner, provider.model, cache);
      } catch (...) {
        next = passages.size();
        throw;
      }
    });
  }
  for (std::future<void>& thread : threads) thread.get();

  std::vector<DocumentRow> rows;
  for (const Passage& passage : passages) {
    if (!job.filter.passes(passage.reply.is_null() ? "a passage whose reply was no list of questions" : "")) continue;
    for (const Json& pair : base::array_member(passage.reply, "pairs")) {
      rows.push_back({base::text_member(pair, "question"), base::text_member(pair, "answer"), passage.file,
                      passage.text, provider.model, base::integer_member(passage.reply, "at_ms")});
    }
  }
  return rows;
}

}  // namespace opsmith::daemon
