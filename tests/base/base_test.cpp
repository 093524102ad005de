#include <sys/stat.h>

#include <random>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/sqlite.hpp"
#include "base/text.hpp"
#include "tests/support.hpp"

namespace opsmith::base {
namespace {

TEST(Text, TrimsUnicodeSpaces) {
  EXPECT_EQ(trim("\u3000 \n a b\u00a0\t"), "a b");
  EXPECT_EQ(trim("à"), "à");  // Its last byte is that of a no-break space.
}

TEST(Text, TemplateValuesStayText) {
  EXPECT_EQ(fill_template("{{a}} {{b}} {{{a}}} {{unknown}}", {{"a", "{{b}}"}, {"b", "B"}}),
            "{{b}} B {{{b}}} {{unknown}}");
}

TEST(Text, PrintableRemovesEscapesAndKeepsChinese) {
  EXPECT_EQ(printable("算子\x1b[2J\r\n\xff\u009b"), "算子\ufffd[2J\n\ufffd\ufffd\ufffd");
}

TEST(Text, AnyBytesBecomeValidUtf8WhenPrintedClippedOrShortened) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes;
    while (bytes.size() < 40) bytes += random() % 3 == 0 ? "算" : std::string(1, static_cast<char>(random()));
    const std::string text = printable(bytes);
    EXPECT_EQ(printable(text), text);
    for (const std::string& result : {text, clip(text, 4 + random() % 30), headline(bytes, 4 + random() % 30)}) {
      EXPECT_NO_THROW(Json(result).dump());  // The strict form refuses broken UTF-8.
    }
  }
}

TEST(JsonText, RefusesDeepNestingButNotBracketsInStrings) {
  EXPECT_THAT(error_of([] { parse_json(std::string(1'000'000, '['), "it"); }), HasSubstr("nests deeper than 200"));
  EXPECT_EQ(parse_json("\"\\\"" + std::string(500, '[') + "\"", "it").get<std::string>().size(), 501);
}

TEST(JsonText, ErrorsGiveThePlaceAndNotTheText) {
  const std::string message = error_of([] { parse_json("{\"key\": \"sk-secret", "settings.json"); });
  EXPECT_THAT(message, HasSubstr("settings.json is not valid JSON: parse error at line 1"));
  EXPECT_THAT(message, Not(HasSubstr("sk-secret")));
}

TEST(Hash, IsSha256OfLengthPrefixedParts) {
  EXPECT_EQ(digest({}), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_NE(digest({"ab", "c"}), digest({"a", "bc"}));
}

using Files = InFolder;

TEST_F(Files, OpenBeneathFollowsNoLinkAndWaitsOnNoFifo) {
  write_file(at("outside/secret"), "x");
  write_file(at("root/sub/plain"), "y");
  fs::create_symlink(at("outside/secret"), at("root/link"));
  fs::create_directory_symlink(at("outside"), at("root/folder"));
  ASSERT_EQ(::mkfifo(at("root/fifo").c_str(), 0600), 0);

  EXPECT_EQ(read_all(open_beneath(at("root"), "sub/plain"), "plain", 10), "y");
  EXPECT_THAT(error_of([&] { open_beneath(at("root"), "link"); }), HasSubstr("symbolic link"));
  EXPECT_THAT(error_of([&] { open_beneath(at("root"), "folder/secret"); }), HasSubstr("symbolic link"));
  EXPECT_THAT(error_of([&] { open_beneath(at("root"), "../outside/secret"); }), HasSubstr("leaves its folder"));
  EXPECT_THAT(error_of([&] { open_beneath(at("root"), "fifo"); }), HasSubstr("not a regular file"));
}

TEST_F(Files, ReadingStopsAtTheLimit) {
  write_file(at("big"), std::string(3 * kKiB, 'x'));
  EXPECT_THAT(error_of([&] { read_file(at("big"), 2 * kKiB); }), HasSubstr("larger than the limit of 2 KiB"));
}

TEST_F(Files, LocksExclude) {
  auto held = FileLock::try_acquire(at("lock"), FileLock::Mode::shared);
  EXPECT_TRUE(FileLock::try_acquire(at("lock"), FileLock::Mode::shared));
  EXPECT_FALSE(FileLock::try_acquire(at("lock")));
  held.reset();
  EXPECT_TRUE(FileLock::try_acquire(at("lock")));
}

TEST(Paths, WithinGoesByWholeNames) {
  EXPECT_TRUE(is_within("/a/b/c", "/a/b"));
  EXPECT_TRUE(is_within("/a/b", "/a/b"));
  EXPECT_FALSE(is_within("/a/bc", "/a/b"));
  EXPECT_FALSE(is_within("/a", "/a/b"));
}

using Sqlite = InFolder;

TEST_F(Sqlite, MigratesOlderFilesAndLeavesThoseOfUnknownVersionsUntouched) {
  const std::string_view first = "CREATE TABLE t (a)";
  Database(at("db"), {3, {first}}).execute("INSERT INTO t VALUES (?)", "'); DROP TABLE t; --");
  {
    Database database(at("db"), {3, {first, "ALTER TABLE t ADD b DEFAULT 7"}});
    Statement row = database.query("SELECT a, b FROM t");
    ASSERT_TRUE(row.next());
    EXPECT_EQ(row.text(0), "'); DROP TABLE t; --");
    EXPECT_EQ(row.integer(1), 7);
  }
  const std::string before = read_file(at("db"));
  EXPECT_THAT(error_of([&] { return Database(at("db"), {3, {first}}); }), HasSubstr("format version 4"));
  EXPECT_THAT(error_of([&] { return Database(at("db"), {5, {first}}); }),
              HasSubstr("db has format version 4, from before"));
  EXPECT_EQ(read_file(at("db")), before);
}

TEST_F(Sqlite, AFrequentQueryStartsAfreshAndSeesLaterWrites) {
  Database writer(at("db"), {1, {"CREATE TABLE t (a); INSERT INTO t VALUES (1), (2)"}});
  Database reader = Database::read_only(at("db"));
  const auto first_above = [&](int64_t least) {
    Statement row = reader.frequent_query("SELECT a FROM t WHERE a > ?", least);
    return row.next() ? row.integer(0) : 0;
  };
  EXPECT_EQ(first_above(0), 1);
  EXPECT_EQ(first_above(0), 1);
  writer.execute("INSERT INTO t VALUES (3)");
  EXPECT_EQ(first_above(2), 3);
}

TEST_F(Sqlite, AnUncommittedTransactionLeavesNothing) {
  Database database(at("db"), {1, {"CREATE TABLE t (a)"}});
  {
    const Transaction transaction(database);
    database.execute("INSERT INTO t VALUES (1)");
  }
  EXPECT_FALSE(database.query("SELECT a FROM t").next());
}

}  // namespace
}  // namespace opsmith::base
