-- Salt's tables `jids`, `salt_returns` and `salt_events`, for reports. Nothing here runs unless a view is read.

-- Text with U+FFFD for NUL. Bytes that are not UTF-8 are given in bytea's escape format.
CREATE FUNCTION bytes_text(bytes bytea) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
  IF position('\x00'::bytea IN bytes) = 0 THEN RETURN convert_from(bytes, 'UTF8'); END IF;
  RETURN convert_from(
    decode(replace(replace(encode(bytes, 'escape'), '\\', '\134'), '\000', '\357\277\275'), 'escape'), 'UTF8');
EXCEPTION WHEN character_not_in_repertoire THEN
  RETURN encode(bytes, 'escape');
END $$;

-- An IEEE 754 number as JSON, which has only strings for those that are not finite.
CREATE FUNCTION float_json(bits bigint, exponent_bits integer, fraction_bits integer) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  sign text := CASE WHEN (bits >> (exponent_bits + fraction_bits)) & 1 = 1 THEN '-' ELSE '' END;
  top integer := (1 << exponent_bits) - 1;
  exponent integer := (bits >> fraction_bits) & top;
  one bigint := 1::bigint << fraction_bits;
  fraction bigint := bits & (one - 1);
  digits text;
BEGIN
  IF exponent = top THEN RETURN CASE WHEN fraction = 0 THEN '"' || sign || 'Infinity"' ELSE '"NaN"' END; END IF;
  digits := (fraction + CASE WHEN exponent = 0 THEN 0 ELSE one END)::float8 / one
    * 2::float8 ^ (greatest(exponent, 1) - top / 2);
  RETURN sign || digits || CASE WHEN digits ~ '[.e]' THEN '' ELSE '.0' END;
END $$;

-- A msgpack extension as JSON. The types are those of value/codec.ts.
CREATE FUNCTION extension_json(type integer, bytes bytea) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  words text := bytes_text(bytes);
  name text;
BEGIN
  IF type = 2 AND length(bytes) <= 100000 AND words ~ '^-?[0-9]+$' THEN RETURN words::numeric; END IF;
  IF type = 78 AND words ~ '^[0-9]{5,8}T[0-9:.]+$' THEN words := regexp_replace(words, '(..)(..)T', '-\1-\2T'); END IF;
  IF type = 79 AND substr(bytes, 1, 2) BETWEEN '\x92a1' AND '\x92bf' THEN
    name := bytes_text(substr(bytes, 3, get_byte(bytes, 1) - 160));
    IF name ~ '^[A-Za-z0-9_]+$' THEN words := '<Constant.' || name || '>'; END IF;
  END IF;
  RETURN to_json(words);
END $$;

-- The msgpack value at the offset `at` as JSON, and the offset after it.
CREATE FUNCTION unpack_at(packed bytea, INOUT at integer, OUT item text) LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  tag integer := get_byte(packed, at);
  -- Of the number that follows the tag, which is the value or its size.
  width integer := 0;
  size bigint := 0;
  is_map boolean;
  part record;
  name text;
  parts text[];
BEGIN
  at := at + 1;
  IF tag < 128 THEN item := tag; RETURN; END IF;
  IF tag >= 224 THEN item := tag - 256; RETURN; END IF;
  IF tag < 192 THEN
    size := tag & CASE WHEN tag < 160 THEN 15 ELSE 31 END;
  ELSIF tag < 196 THEN
    IF tag = 193 THEN RAISE data_exception; END IF;
    item := CASE tag WHEN 192 THEN 'null' WHEN 194 THEN 'false' ELSE 'true' END;
    RETURN;
  ELSE
    -- For the tags from c4 to df.
    width := get_byte('\x01020401020404080102040801020408000000000001020402040204', tag - 196);
    FOR place IN at .. at + width - 1 LOOP size := (size << 8) | get_byte(packed, place); END LOOP;
    at := at + width;
  END IF;

  IF tag BETWEEN 160 AND 191 OR tag BETWEEN 217 AND 219 OR tag BETWEEN 196 AND 198 THEN
    item := to_json(bytes_text(substr(packed, at + 1, size::integer)));
    at := at + size;
  ELSIF tag < 160 OR tag >= 220 THEN
    is_map := tag < 144 OR tag >= 222;
    -- A tuple is a list that starts with a mark.
    IF NOT is_map AND size > 0 AND substr(packed, at + 1, 3) = '\xc70001' THEN at := at + 3; size := size - 1; END IF;
    parts := '{}';
    FOR place IN 1 .. size LOOP
      part := unpack_at(packed, at);
      IF is_map THEN
        name := CASE WHEN starts_with(part.item, '"') THEN part.item ELSE to_json(part.item)::text END;
        part := unpack_at(packed, part.at);
        parts[place] := name || ':' || part.item;
      ELSE
        parts[place] := part.item;
      END IF;
      at := part.at;
    END LOOP;
    item := CASE WHEN is_map THEN '{' || array_to_string(parts, ',') || '}' ELSE '[' || array_to_string(parts, ',') || ']' END;
  ELSIF tag = 202 THEN item := float_json(size, 8, 23);
  ELSIF tag = 203 THEN item := float_json(size, 11, 52);
  ELSIF tag BETWEEN 204 AND 207 THEN item := size + CASE WHEN size < 0 THEN 18446744073709551616 ELSE 0 END;
  ELSIF tag BETWEEN 208 AND 211 THEN item := (size << (64 - 8 * width)) >> (64 - 8 * width);
  ELSE
    IF width = 0 THEN size := 1 << (tag - 212); END IF;
    item := extension_json(get_byte(packed, at), substr(packed, at + 2, size::integer));
    at := at + 1 + size;
  END IF;
END $$;

-- One return that cannot be shown must not fail a whole report.
CREATE FUNCTION unpack(packed bytea) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE STRICT COST 10000
SET search_path = pg_catalog, saltbox, pg_temp SET extra_float_digits = 1 SET standard_conforming_strings = on AS $$
DECLARE
  whole record;
BEGIN
  -- Copied, or a large one would be fetched from its table for each byte.
  packed := packed || ''::bytea;
  whole := unpack_at(packed, 0);
  IF whole.at <> length(packed) THEN RAISE data_exception; END IF;
  RETURN whole.item::jsonb;
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
  RETURN '"This value is malformed, or too large for jsonb."';
END $$;

-- Escaped backslashes go first, so that none is taken for the start of an escape that jsonb refuses.
CREATE VIEW job_loads AS SELECT jid, created_at, call,
  regexp_replace(replace(record, '\\', '\u005c'), '\\u(0000|d[89a-f]..)', '\\ufffd', 'g')::jsonb AS job FROM jobs;

CREATE VIEW jids AS SELECT jid::varchar(255),
  jsonb_build_object(
    'cmd', 'publish', 'jid', jid, 'fun', job -> 'fun', 'user', job -> 'user', 'ret', '', 'arg', '[]'::jsonb,
    'tgt', job -> 'target', 'tgt_type', job -> 'targetType') || unpack(call) AS load
FROM job_loads;

CREATE VIEW salt_returns AS SELECT
  (job ->> 'fun')::varchar AS fun, jid::varchar(255), coalesce(unpack(body), 'null') AS return, minion::varchar(255) AS id,
  coalesce(record ->> 'success', 'false')::varchar(10) AS success,
  jsonb_build_object(
    'cmd', '_return', 'id', minion, 'jid', jid, 'fun', job -> 'fun', 'fun_args', coalesce(unpack(call) -> 'arg', '[]'),
    'user', job -> 'user', 'success', coalesce(record -> 'success', 'false'), 'retcode', record -> 'retcode',
    'return', unpack(body),
    '_stamp', to_char(to_timestamp(changed_at / 1000.0) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US')
  ) || jsonb_strip_nulls(jsonb_build_object('out', record -> 'outputter')) AS full_ret,
  to_timestamp(changed_at / 1000.0) AS alter_time
FROM hosts JOIN job_loads USING (jid) LEFT JOIN bodies USING (jid, minion) WHERE record ->> 'status' = 'returned';

-- Events are not kept, so these are the ones that follow from jobs and returns.
CREATE VIEW salt_events AS SELECT
  hashtextextended(tag, 0) & x'7fffffffffffffff'::bigint AS id, tag::varchar, data, alter_time,
  'saltbox'::varchar(255) AS master_id
FROM (
  SELECT 'salt/' || CASE
      WHEN job ->> 'target' <> 'the master' THEN 'job' WHEN job ->> 'fun' LIKE 'wheel.%' THEN 'wheel' ELSE 'run'
    END || '/' || jid || '/new' AS tag,
    jsonb_build_object(
      'jid', jid, 'fun', job -> 'fun', 'user', job -> 'user',
      '_stamp', to_char(to_timestamp(created_at / 1000.0) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US')
    ) || CASE WHEN job ->> 'target' = 'the master' THEN jsonb_build_object('fun_args', unpack(call) -> 'arg') ELSE
      jsonb_build_object(
        'arg', unpack(call) -> 'arg', 'tgt', job -> 'target', 'tgt_type', job -> 'targetType',
        'minions', ARRAY(SELECT minion::text FROM hosts WHERE jid = j.jid ORDER BY minion))
    END AS data,
    to_timestamp(created_at / 1000.0) AS alter_time
  FROM job_loads j
  UNION ALL
  SELECT CASE WHEN id <> 'the master' THEN 'salt/job/' || jid || '/ret/' || id
    ELSE 'salt/' || CASE WHEN fun LIKE 'wheel.%' THEN 'wheel' ELSE 'run' END || '/' || jid || '/ret' END, full_ret, alter_time
  FROM salt_returns
) events;

-- So that SELECT on a view is all that a reader needs. It gives no right to any table.
GRANT USAGE ON SCHEMA saltbox TO PUBLIC;
GRANT EXECUTE ON FUNCTION bytes_text, float_json, extension_json, unpack_at, unpack TO PUBLIC;
