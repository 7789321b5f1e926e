#include "daemon/store/points.h"

#include <ctype.h>
#include <math.h>

// A long scan reads only these, which a card's index has too.
#define BRIEF                                                                                      \
    "SELECT at_ms, job_id, card_id, iif(is_excluded, 6, status), rate, branch_id, driver_id,"      \
    " toolkit_id"
#define POINTS                                                                                     \
    BRIEF ", points.series_id, commit_id, base_id, power_limit_w, coalesce(stamped_ms, at_ms),"    \
          " reruns, earlier_low, earlier_high, points.outcome,"                                    \
          " (SELECT device_key FROM cards WHERE cards.id = card_id) FROM "
#define NEWEST_FIRST " ORDER BY at_ms DESC, job_id DESC"
#define SOUND " AND status = 0 AND NOT is_excluded"
#define ON_BRANCHES " AND (?2 OR branch_id IN (?3, ?4, ?5))"
#define BRANCHES(branches)                                                                         \
    (branches).is_all, (branches).ids[0], (branches).ids[1], (branches).ids[2]
#define OF_COMMIT                                                                                  \
    "points INDEXED BY points_by_commit WHERE series_id = ?1 AND commit_id AND commit_id = ?6"
#define POINT_OF_JOB                                                                               \
    " points.series_id = jobs.series_id AND job_id = jobs.id AND at_ms = coalesce(point_ms,"       \
    " CAST(round((julianday(finished_at) - 2440587.5) * 86400000) AS INTEGER))"
_Static_assert(POINT_GOOD == 0 && POINT_WRONG == 5 && POINT_EXCLUDED == 6, "the SQL has them");
enum { BRIEF_COLUMNS = 8, PAGE_POINTS = 4096, SIDE_POINTS_AT_AN_END = 2000 };

struct collector {
    struct database *database;
    void *array;
};

// FNV-1a
static uint32_t key_of(const unsigned char *text) {
    uint32_t key = 2166136261U;
    for (; text && *text; text++)
        key = (key ^ (uint32_t)tolower(*text)) * 16777619U;
    return key;
}

static enum judgement outcome_at(sqlite3_stmt *row, int column) {
    const char *word = (const char *)sqlite3_column_text(row, column);
    int position = word ? choice_find(judgement_names, word) : 0;
    return position < 0 ? JUDGED_NEVER : (enum judgement)position;
}

static void add_point(void *context, sqlite3_stmt *row) {
    const struct collector *collector = context;
    struct point *point = ARRAY_ADD(collector->database->pool, *(point_array *)collector->array);
    point->at_ms = point->born_ms = sqlite3_column_int64(row, 0);
    point->job_id = sqlite3_column_int64(row, 1);
    point->card_id = sqlite3_column_int(row, 2) & INT32_MAX;
    point->status = (uint32_t)sqlite3_column_int(row, 3) % POINT_STATUS_COUNT;
    point->rate = sqlite3_column_double(row, 4);
    if (!(point->rate > 0)) {
        point->rate = NAN;
        point->status = point->status == POINT_EXCLUDED ? POINT_EXCLUDED : POINT_WRONG;
    }
    point->branch_id = sqlite3_column_int(row, 5);
    point->driver_id = sqlite3_column_int(row, 6);
    point->toolkit_id = sqlite3_column_int(row, 7);
    if (sqlite3_column_count(row) == BRIEF_COLUMNS)
        return;
    point->series_id = sqlite3_column_int64(row, 8);
    point->commit_id = sqlite3_column_int(row, 9);
    point->base_id = sqlite3_column_int(row, 10);
    point->power_limit_w = sqlite3_column_int(row, 11);
    point->stamped_ms = sqlite3_column_int64(row, 12);
    point->reruns = sqlite3_column_int(row, 13);
    point->earlier_low = sqlite3_column_double(row, 14);
    point->earlier_high = sqlite3_column_double(row, 15);
    point->outcome = outcome_at(row, 16);
    point->card_key = key_of(sqlite3_column_text(row, 17));
}

static point_array read_points(struct database *database, struct statement statement) {
    point_array points = {0};
    sql_each(database, statement, add_point, &(struct collector){database, &points});
    return points;
}

void points_insert(struct database *database, const struct point *point) {
    sql_run(
        database,
        SQL("INSERT INTO points VALUES (?1, ?2, ?3, ?4, ?5, FALSE, ?6, ?7, ?8, ?9, ?10, ?11, ?12,"
            " nullif(?13, ?2), ?14, nullif(?15, 0), nullif(?16, 0), ?17)",
            point->series_id, point->at_ms, point->job_id, point->card_id, point->status,
            point->rate, point->branch_id, point->driver_id, point->toolkit_id, point->commit_id,
            point->base_id, point->power_limit_w, point->stamped_ms, point->reruns,
            point->earlier_low, point->earlier_high,
            word_or_null(judgement_names, point->outcome)));
    if (point->at_ms != point->stamped_ms)
        sql_run(database,
                SQL("UPDATE jobs SET point_ms = ?2 WHERE id = ?1", point->job_id, point->at_ms));
    sql_run(database, SQL("UPDATE series SET results = results + 1, latest_ms = max(latest_ms, ?2)"
                          " WHERE id = ?1",
                          point->series_id, point->at_ms));
}

struct point *points_of_job(struct database *database, int64_t job_id) {
    return read_points(
               database,
               SQL(POINTS "jobs CROSS JOIN points ON" POINT_OF_JOB " WHERE jobs.id = ?1", job_id))
        .items;
}

struct point *points_find(struct database *database, int64_t series_id, int64_t at_ms,
                          int64_t job_id) {
    return read_points(database,
                       SQL(POINTS "points WHERE series_id = ?1 AND at_ms = ?2 AND job_id = ?3",
                           series_id, at_ms, job_id))
        .items;
}

bool points_have_rates(struct database *database, int64_t series_id) {
    return sql_integer(database, SQL("SELECT 1 FROM points WHERE series_id = ?1 AND rate NOTNULL"
                                     " AND NOT is_excluded LIMIT 1",
                                     series_id));
}

#define AFTER " WHERE series_id = ?1 AND at_ms > ?2 AND NOT is_excluded"

point_array points_after(struct database *database, int64_t series_id, int64_t after_ms) {
    return read_points(
        database, SQL(POINTS "points" AFTER " AND at_ms <= coalesce((SELECT at_ms FROM points" AFTER
                             " ORDER BY at_ms LIMIT 1 OFFSET ?3), 1 << 62) ORDER BY at_ms",
                      series_id, after_ms, PAGE_POINTS));
}

point_array points_until(struct database *database, int64_t series_id, int64_t until_ms,
                         int limit) {
    return read_points(database,
                       SQL(POINTS "points WHERE series_id = ?1 AND at_ms <= ?2" SOUND NEWEST_FIRST
                                  " LIMIT ?3 + 0",
                           series_id, until_ms, limit));
}

struct branches branches_of(const struct lines *lines, int line) {
    if (line == NO_LINE || (size_t)line >= lines->branch_ids.count)
        return (struct branches){.is_all = true};
    int64_t id = lines->branch_ids.items[line];
    return (struct branches){{id, line ? id : 0, line ? id : lines->twin_id}, false};
}

int64_t points_born_ms(struct database *database, int64_t series_id, int64_t commit_id,
                       struct branches branches) {
    return sql_integer(database, SQL("SELECT at_ms FROM " OF_COMMIT ON_BRANCHES
                                     " AND NOT is_excluded ORDER BY at_ms LIMIT 1",
                                     series_id, BRANCHES(branches), commit_id));
}

point_array points_of_commit(struct database *database, int64_t series_id, int64_t commit_id,
                             struct branches branches, int limit) {
    return read_points(database,
                       SQL(POINTS OF_COMMIT ON_BRANCHES SOUND " ORDER BY at_ms DESC LIMIT ?7 + 0",
                           series_id, BRANCHES(branches), commit_id, limit));
}

point_array points_of_branch(struct database *database, int64_t series_id, int64_t branch_id,
                             int64_t until_ms, int limit) {
    return read_points(
        database, SQL(POINTS "points INDEXED BY points_by_branch WHERE series_id = ?1"
                             " AND branch_id AND branch_id = ?2 AND at_ms <= ?3" SOUND NEWEST_FIRST
                             " LIMIT ?4 + 0",
                      series_id, branch_id, until_ms, limit));
}

number_array points_recent_rates(struct database *database, int64_t series_id,
                                 struct branches branches, int limit) {
    return sql_numbers(database,
                       SQL("SELECT rate FROM (SELECT * FROM points WHERE series_id = ?1"
                           " ORDER BY at_ms DESC, rate LIMIT 2000) WHERE TRUE" SOUND ON_BRANCHES
                           " LIMIT ?6 + 0",
                           series_id, BRANCHES(branches), limit));
}

struct point *points_next_setup(struct database *database, const struct point *from) {
    return read_points(database,
                       SQL(POINTS "points INDEXED BY points_by_card WHERE card_id = ?2"
                                  " AND series_id = ?1 AND (at_ms, job_id) > (?3, ?4)"
                                  " AND (driver_id, toolkit_id, power_limit_w) != (?5, ?6, ?7)"
                                  " AND NOT is_excluded ORDER BY at_ms, job_id LIMIT 1",
                           from->series_id, from->card_id, from->at_ms, from->job_id,
                           from->driver_id, from->toolkit_id, from->power_limit_w))
        .items;
}

struct point *points_newest(struct database *database, int64_t series_id) {
    return read_points(database,
                       SQL(POINTS "points WHERE series_id = ?1 AND NOT is_excluded" NEWEST_FIRST
                                  " LIMIT 1",
                           series_id))
        .items;
}

// The scan starts at the upper bound, but compares every row with the lower.
static void select_each(struct database *database, const char *columns, const struct query *query,
                        size_t limit, row_visitor *visit, void *array) {
    const char *sql = pool_text(
        database->pool,
        "%s FROM points %s series_id = ?1 AND at_ms <= ?2%s%s" NEWEST_FIRST " LIMIT ?7", columns,
        query->card
            ? "INDEXED BY points_by_card WHERE card_id = (SELECT cards.id FROM series, cards"
              " WHERE series.id = ?1 AND device_key = ?6 AND cards.mig_profile ="
              " series.mig_profile ORDER BY cards.device_name != series.device_name) AND"
            : "WHERE",
        query->from_ms >= 0 ? " AND at_ms >= ?3" : "",
        !query->label_key ? ""
        : texts_equal(query->label_key, "branch")
            ? " AND branch_id AND branch_id = (SELECT id FROM names WHERE text = ?5)"
        : texts_equal(query->label_key, "commit")
            ? " AND commit_id AND commit_id = (SELECT id FROM names WHERE text = ?5)"
            : " AND EXISTS (SELECT 1 FROM labels WHERE key = ?4 AND value = ?5"
              " AND labels.job_id = points.job_id)");
    sql_each(database,
             SQL(sql, query->id, query->to_ms >= 0 ? query->to_ms : INT64_MAX, query->from_ms,
                 query->label_key, query->label_value, query->card, (int64_t)limit),
             visit, &(struct collector){database, array});
}

point_array points_select(struct database *database, const struct query *query, size_t limit) {
    // Pages that stay empty are never touched, so this is cheaper than growing.
    point_array points = {pool_allocate(database->pool, limit, sizeof(struct point)), 0, limit};
    select_each(database, BRIEF, query, limit, add_point, &points);
    ARRAY_REVERSE(points);
    return points;
}

static void add_row(void *context, sqlite3_stmt *row) {
    const struct collector *collector = context;
    struct pool *pool = collector->database->pool;
    const char *texts[5];
    for (int i = 0; i < 5; i++) {
        const unsigned char *text = sqlite3_column_text(row, 6 + i);
        texts[i] = text ? pool_text(pool, "%s", text) : NULL;
    }
    double rate = sqlite3_column_double(row, 2);
    *ARRAY_ADD(pool, *(point_row_array *)collector->array) =
        (struct point_row){sqlite3_column_int64(row, 0),
                           sqlite3_column_int64(row, 1),
                           rate > 0 ? rate : NAN,
                           (uint32_t)sqlite3_column_int(row, 3) % POINT_STATUS_COUNT,
                           outcome_at(row, 4),
                           texts[0],
                           texts[1],
                           texts[2],
                           texts[3],
                           texts[4],
                           sqlite3_column_int64(row, 5),
                           sqlite3_column_int64(row, 11)};
}

#define NAME(column) ", (SELECT text FROM names WHERE id = " column ")"

point_row_array points_select_rows(struct database *database, const struct query *query,
                                   size_t limit) {
    point_row_array rows = {0};
    select_each(database,
                "SELECT job_id, at_ms, rate, iif(is_excluded, 6, status), outcome, power_limit_w,"
                " (SELECT device_key FROM cards WHERE id = card_id)" NAME("commit_id")
                    NAME("branch_id") NAME("driver_id") NAME("toolkit_id") ", branch_id",
                query, limit, add_row, &rows);
    ARRAY_REVERSE(rows);
    return rows;
}

int64_t points_mend_times(struct database *database, int64_t series_id, int64_t now_ms,
                          int64_t next_ms) {
    point_array ahead = read_points(
        database,
        SQL(BRIEF " FROM points WHERE series_id = ?1 AND at_ms > ?2 ORDER BY at_ms, job_id",
            series_id, now_ms));
    int64_t sane_ms = sql_integer(database, SQL("SELECT max(at_ms) FROM points WHERE series_id = ?1"
                                                " AND at_ms <= ?2",
                                                series_id, now_ms));
    int64_t first_ms = sane_ms ? sane_ms + 1 : next_ms - (int64_t)ahead.count, at_ms = first_ms;
    FOR_EACH (point, ahead) {
        sql_run(database, SQL("UPDATE points SET at_ms = ?4, stamped_ms = coalesce(stamped_ms, ?2)"
                              " WHERE series_id = ?1 AND at_ms = ?2 AND job_id = ?3",
                              series_id, point->at_ms, point->job_id, at_ms));
        sql_run(database, SQL("UPDATE jobs SET point_ms = ?2 WHERE id = ?1", point->job_id, at_ms));
        sql_run(database,
                SQL("UPDATE troubles SET at_ms = ?2 WHERE job_id = ?1", point->job_id, at_ms++));
    }
    sql_run(database, SQL("UPDATE series SET latest_ms = ?2 WHERE id = ?1", series_id, at_ms - 1));
    return first_ms;
}

bool points_exclude(struct database *database, int64_t job_id, const char *note) {
    if (!sql_integer(database,
                     SQL("UPDATE jobs SET exclusion = iif(?2 ISNULL, NULL, json_object('note', ?2,"
                         " 'at', " SQL_NOW ", 'by', ?3)) WHERE id = ?1"
                         " AND json_extract(exclusion, '$.note') IS NOT ?2 RETURNING 1",
                         job_id, note, database->actor)))
        return false;
    const struct point *point = points_of_job(database, job_id);
    if (point)
        sql_run(database, SQL("UPDATE points SET is_excluded = ?4 WHERE series_id = ?1"
                              " AND at_ms = ?2 AND job_id = ?3",
                              point->series_id, point->at_ms, job_id, note != NULL));
    sql_run(database,
            SQL("UPDATE troubles SET is_excluded = ?2 WHERE job_id = ?1", job_id, note != NULL));
    return true;
}

#define OF_LABEL(key, value) "labels.key = " key " AND labels.value = " value
// As job_lineage has it.
#define AND_COMMITTED                                                                              \
    " AND NOT EXISTS (SELECT 1 FROM labels AS mark WHERE mark.job_id = labels.job_id"              \
    " AND mark.key = 'dirty' AND mark.value NOT IN ('', '0', 'false'))"

// A side's jobs are in `jobs`, or in `labels`.
static const struct side_source {
    const char *condition;
    bool is_label;
} sources[] = {
    [SIDE_RUN] = {"run_id = ?1", false},
    [SIDE_JOB] = {"jobs.id = ?1", false},
    [SIDE_COMMIT] = {OF_LABEL("'commit'", "?1") AND_COMMITTED, true},
    [SIDE_DRIVER] = {"driver = ?1", false},
    [SIDE_CARD] = {"device_key = ?1", false},
    [SIDE_LABEL] = {OF_LABEL("substr(?1, 1, instr(?1, '=') - 1)", "substr(?1, instr(?1, '=') + 1)"),
                    true},
    [SIDE_BRANCH] = {OF_LABEL("'branch'", "?1") AND_COMMITTED, true},
};

point_array side_points(struct database *database, struct side *side) {
    const struct side_source *source = &sources[side->kind];
    const char *id = source->is_label ? "job_id" : "id";
    point_array points = {0};
    int64_t below = INT64_MAX;
    for (int is_oldest = 0; is_oldest < 2; is_oldest++) {
        id_array ids = sql_integers(
            database, SQL(pool_text(database->pool,
                                    "SELECT %s FROM %s WHERE %s AND %s < ?2 ORDER BY 1 %s LIMIT ?3",
                                    id, source->is_label ? "labels" : "jobs", source->condition, id,
                                    is_oldest ? "" : "DESC"),
                          side->value, below, SIDE_POINTS_AT_AN_END));
        FOR_EACH (job_id, ids)
            sql_each(database,
                     SQL(POINTS "jobs CROSS JOIN points ON" POINT_OF_JOB
                                " WHERE jobs.id = ?1 AND rate NOTNULL AND NOT is_excluded",
                         *job_id),
                     add_point, &(struct collector){database, &points});
        if (ids.count < SIDE_POINTS_AT_AN_END)
            return points;
        below = ids.items[ids.count - 1];
    }
    side->is_partial = true;
    return points;
}

side_trouble_array side_troubles(struct database *database, const struct side *side) {
    const struct side_source *source = &sources[side->kind];
    side_trouble_array troubles = {0};
    const char *sql = pool_text(
        database->pool,
        "SELECT troubles.trouble AS kind, jobs.workload, variant, code, troubles.series_id,"
        " max(jobs.id) AS job_id, count(*) AS count, count(DISTINCT card_id) AS cards FROM troubles"
        " CROSS JOIN jobs ON jobs.id = troubles.job_id %s WHERE %s AND NOT is_excluded"
        " GROUP BY 1, 2, 3, 4, 5 ORDER BY 1 DESC, 2, 3",
        source->is_label ? "CROSS JOIN labels ON labels.job_id = jobs.id" : "", source->condition);
    sql_rows(database, SQL(sql, side->value), &side_trouble_shape, &troubles);
    return troubles;
}

text_array side_completions(struct database *database, enum side_kind kind, const char *value) {
    if (kind == SIDE_COMMIT)
        return sql_texts(database, SQL("SELECT text FROM names WHERE (text = ?1 OR text BETWEEN"
                                       " lower(?1) AND lower(?1) || 'g') AND EXISTS (SELECT 1 FROM"
                                       " labels WHERE key = 'commit' AND value = text)"
                                       " ORDER BY text != ?1, 1 LIMIT 2",
                                       value));
    if (kind == SIDE_DRIVER)
        return sql_texts(database, SQL("SELECT text FROM names WHERE (text = ?1 OR text BETWEEN"
                                       " ?1 || '.' AND ?1 || '/') AND EXISTS (SELECT 1 FROM jobs"
                                       " WHERE driver = text) ORDER BY 1 LIMIT 2",
                                       value));
    if (kind == SIDE_CARD)
        return sql_texts(database, SQL("SELECT DISTINCT device_key FROM cards WHERE"
                                       " substr(device_key, 1, length(?1)) = ?1 COLLATE NOCASE"
                                       " ORDER BY 1 LIMIT 2",
                                       value));
    return (text_array){0};
}
