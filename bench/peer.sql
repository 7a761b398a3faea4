-- What DuckDB is timed on: copying the writes into a table.
SET autoinstall_known_extensions = false;
CREATE TABLE writes AS
WITH files AS (
    FROM read_json('trail/**/*.json.gz', format = 'unstructured', columns = {
        Records: 'STRUCT(eventSource TEXT, eventName TEXT, readOnly BOOL, eventID TEXT, eventTime TEXT,
                         userIdentity JSON, userAgent TEXT, requestParameters JSON, errorCode TEXT)[]'})
), records AS (
    SELECT unnest(Records, max_depth := 2) FROM files
)
FROM records WHERE split_part(eventSource, '.', 1) IN ('eks', 'iam', 'cloudtrail') AND readOnly = false;
