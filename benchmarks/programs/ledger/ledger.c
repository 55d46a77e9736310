// A ledger on SQLite: it reads lines of "ACCOUNT CENTS" and prints the balances.
// Each EDIT_ macro switches on one small edit, whose patch `benchmarks updates` measures.
#include <stdio.h>
#include <stdlib.h>

#include "sqlite3.h"

#ifdef EDIT_CONSTANT
#define MOST_ROWS 250 // one byte longer in LEB128
#else
#define MOST_ROWS 50
#endif

#ifdef EDIT_STRING
#define HEADING "Balances of the accounts, largest first"
#else
#define HEADING "Balances"
#endif

// The edits are to functions of their own, as they would be in a larger program.
#define NOINLINE __attribute__((noinline))

static sqlite3 *db;

static NOINLINE void check(int status) {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  fprintf(stderr, "ledger: %s\n", sqlite3_errmsg(db));
  exit(1);
}

static NOINLINE sqlite3_stmt *prepare(const char *sql) {
  sqlite3_stmt *statement;
  check(sqlite3_prepare_v2(db, sql, -1, &statement, NULL));
  return statement;
}

#ifdef EDIT_FUNCTION
// Exported, so that wasm-opt does not inline it into its only caller.
__attribute__((export_name("normalise"))) NOINLINE void normalise(char *account) {
  for (; *account; account++) {
    if (*account == '-') *account = '_';
  }
}
#endif

static NOINLINE void read_entries(void) {
  sqlite3_stmt *insert = prepare("INSERT INTO entry VALUES (?, ?)");
  char account[64];
  int cents;
  while (scanf("%63s %d", account, &cents) == 2) {
#ifdef EDIT_IF
    if (cents == 0) continue;
#endif
#ifdef EDIT_FUNCTION
    normalise(account);
#endif
    check(sqlite3_bind_text(insert, 1, account, -1, SQLITE_TRANSIENT));
    check(sqlite3_bind_int(insert, 2, cents));
    check(sqlite3_step(insert));
    check(sqlite3_reset(insert));
  }
  check(sqlite3_finalize(insert));
}

static NOINLINE void print_balances(void) {
  sqlite3_stmt *query = prepare("SELECT account, sum(cents) FROM entry GROUP BY 1 ORDER BY 2 DESC LIMIT ?");
  check(sqlite3_bind_int(query, 1, MOST_ROWS));
#ifdef EDIT_CALL
  if (!sqlite3_complete(sqlite3_sql(query))) fputc('\n', stdout); // links a new function, with its tables
#endif
  puts(HEADING);
  while (sqlite3_step(query) == SQLITE_ROW) {
    printf("%-20s %12.2f\n", sqlite3_column_text(query, 0), sqlite3_column_double(query, 1) / 100);
  }
  check(sqlite3_finalize(query));
}

int main(void) {
  check(sqlite3_open(":memory:", &db));
  check(sqlite3_exec(db, "CREATE TABLE entry (account TEXT, cents INTEGER)", NULL, NULL, NULL));
  read_entries();
  print_balances();
  return sqlite3_close(db);
}
