-- Unloads the records that offtrail needs, and a row for each account, region and day that has any record.
-- First, once, make a table that has each file of the trail as one line:
--   CREATE EXTERNAL TABLE offtrail_trail (line string) LOCATION 's3://TRAIL_BUCKET/AWSLogs/'
-- Afterwards, give 'offtrail ingest' the folder at the end.
UNLOAD (
WITH calls AS (
  SELECT
    call,
    regexp_replace(json_extract_scalar(call, '$.eventSource'), '(\.amazonaws\.com)?(\.cn)?$') AS service,
    json_extract_scalar(call, '$.eventName') AS name,
    coalesce(json_extract_scalar(call, '$.readOnly'), '') <> 'true' AS may_write
  FROM offtrail_trail
  CROSS JOIN UNNEST(CAST(json_extract(line, '$.Records') AS ARRAY(JSON))) AS records (call)
  WHERE regexp_extract("$path", '/CloudTrail/[^/]+/(\d{4}/\d\d/\d\d)/', 1) BETWEEN {{quoted .FirstDay}} AND {{quoted .LastDay}}
)
SELECT DISTINCT IF(
  CASE service
{{- range .Services}}
    WHEN {{quoted .Name}} THEN {{if .EveryWrite}}may_write OR {{end}}regexp_like(name, {{quoted .Calls}})
{{- end}}
  END,
  regexp_replace(json_format(call), '"sessionToken":"[\w+/=]+"', '"sessionToken":"REDACTED"'),
  json_format(CAST(MAP(
    ARRAY['eventSource', 'eventName', 'readOnly', 'eventTime', 'awsRegion', 'recipientAccountId'],
    ARRAY[
      'offtrail', 'Coverage', 'true',
      substr(json_extract_scalar(call, '$.eventTime'), 1, 10) || 'T00:00:00Z',
      json_extract_scalar(call, '$.awsRegion'),
      coalesce(json_extract_scalar(call, '$.recipientAccountId'), json_extract_scalar(call, '$.userIdentity.accountId'))
    ]
  ) AS JSON))
) AS raw
FROM calls
)
TO {{quoted .To}} WITH (format = 'JSON', compression = 'gzip')
