// Writers and readers, each with its own connection to one database in WAL mode.
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, ROUNDS = 3 };

static char path[4096];

// A busy database is an ordinary answer: the statement is then left out.
static void execute(sqlite3 *db, const char *sql) {
    int result = sqlite3_exec(db, sql, NULL, NULL, NULL);
    if (result != SQLITE_OK && result != SQLITE_BUSY && result != SQLITE_PROTOCOL) {
        fprintf(stderr, "%s: %s\n", sql, sqlite3_errmsg(db));
        exit(1);
    }
}

static sqlite3 *open_database(void) {
    sqlite3 *db;
    if (sqlite3_open(path, &db) != SQLITE_OK) {
        fprintf(stderr, "%s: %s\n", path, sqlite3_errmsg(db));
        exit(1);
    }
    sqlite3_busy_timeout(db, 100);
    execute(db, "PRAGMA synchronous = OFF");
    return db;
}

static void *writer(void *unused) {
    sqlite3 *db = open_database();
    for (int round = 0; round < ROUNDS; round++) {
        execute(db, "INSERT INTO items(body) VALUES (zeroblob(200))");
    }
    execute(db, "PRAGMA wal_checkpoint");
    execute(db, "UPDATE items SET body = 'changed' WHERE id % 2 = 0");
    sqlite3_close(db);
    return unused;
}

static void *reader(void *unused) {
    sqlite3 *db = open_database();
    for (int round = 0; round < ROUNDS; round++) {
        execute(db, "SELECT count(*), max(length(body)) FROM items");
    }
    sqlite3_close(db);
    return unused;
}

int main(void) {
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/items.db", folder ? folder : ".");
    sqlite3 *db = open_database();
    execute(db, "PRAGMA journal_mode = WAL");
    execute(db, "CREATE TABLE IF NOT EXISTS items(id INTEGER PRIMARY KEY, body)");
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, i % 2 ? reader : writer, NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    return sqlite3_close(db);
}
