-- A field of bytes is [offset, length] in the blob that comes with the steps.
CREATE FUNCTION piece(blob bytea, span jsonb) RETURNS bytea LANGUAGE sql IMMUTABLE AS $$
  SELECT substring(blob FROM (span ->> 0)::integer + 1 FOR (span ->> 1)::integer)
$$;

-- Commits a group of writes as one statement, so that a master which freezes holds no lock. Each step has rows of one
-- kind. It gives the place in the feed, or 0 if an entry after `seen` has changed one of the subjects `relied_on`.
CREATE FUNCTION commit_group(
  by_writer bigint, is_member boolean, seen bigint, relied_on jsonb, changed jsonb, its_news bytea, steps jsonb, blob bytea
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  newest bigint;
  step jsonb;
  items jsonb;
  item jsonb;
  added bigint;
  all_added bigint := 0;
BEGIN
  SELECT head INTO newest FROM cluster FOR UPDATE;
  IF is_member AND NOT EXISTS (SELECT FROM members WHERE id = by_writer) THEN
    RAISE 'the other masters have taken over from this one' USING ERRCODE = 'SB002';
  END IF;
  IF newest < seen THEN RAISE 'it has lost commits, as in a failover' USING ERRCODE = 'SB002'; END IF;
  IF newest <> seen AND (NOT EXISTS (SELECT FROM feed WHERE place = seen + 1) OR EXISTS (
    SELECT jsonb_array_elements_text(subjects) FROM feed WHERE place > seen
    INTERSECT SELECT jsonb_array_elements_text(relied_on)
  )) THEN RETURN 0; END IF;

  FOR step IN SELECT jsonb_array_elements(steps) LOOP
    items := step -> 'rows';
    added := 0;
    CASE step ->> 'op'
    WHEN 'updateHost' THEN
      WITH given AS (
        SELECT * FROM jsonb_to_recordset(items) r(jid id, minion id, is_final boolean, standing text, record jsonb, body jsonb)
      ), updated AS (
        UPDATE hosts h SET is_final = g.is_final, standing = g.standing, record = g.record,
          changed_at = (g.record -> 'changedAt')::bigint
        FROM given g WHERE h.jid = g.jid AND h.minion = g.minion AND NOT h.is_final RETURNING g.*
      ), runs AS (
        INSERT INTO last_runs SELECT minion, jid, (record -> 'changedAt')::bigint, record -> 'states'
        FROM updated WHERE record ? 'states'
        ON CONFLICT (minion) DO UPDATE SET jid = excluded.jid, at = excluded.at, states = excluded.states
      ), kept AS (
        INSERT INTO bodies SELECT jid, minion, piece(blob, body) FROM updated WHERE body IS NOT NULL
      ) SELECT coalesce(sum((body -> 1)::bigint), 0) INTO added FROM updated;
    WHEN 'addJob' THEN
      WITH given AS (
        SELECT * FROM jsonb_to_recordset(items) r(
          jid id, request_id id, parent_jid id, created_at bigint, origin text, search text, record text, call jsonb,
          bytes bigint, hosts jsonb)
      ), made AS (
        INSERT INTO jobs SELECT jid, request_id, parent_jid, created_at, origin, search, record, piece(blob, call), bytes
        FROM given
      ), targeted AS (
        INSERT INTO hosts SELECT g.jid, h.minion, h.is_final, h.standing, (h.record -> 'changedAt')::bigint, h.record
        FROM given g, jsonb_to_recordset(g.hosts) h(minion id, is_final boolean, standing text, record jsonb)
      ) SELECT sum(bytes) INTO added FROM given;
    WHEN 'updateJob' THEN
      UPDATE jobs j SET record = r.record FROM jsonb_to_recordset(items) r(jid id, record text) WHERE j.jid = r.jid;
    WHEN 'putMinion' THEN
      INSERT INTO minions AS m SELECT id, presence, piece(blob, labels), piece(blob, grains)
      FROM jsonb_to_recordset(items) r(id id, presence jsonb, labels jsonb, grains jsonb)
      ON CONFLICT (id) DO UPDATE SET presence = coalesce(excluded.presence, m.presence),
        labels = coalesce(excluded.labels, m.labels), grains = coalesce(excluded.grains, m.grains);
    WHEN 'deleteGrains' THEN
      UPDATE minions m SET grains = NULL FROM jsonb_to_recordset(items) r(id id) WHERE m.id = r.id;
    WHEN 'forgetMinion' THEN
      WITH given AS (SELECT * FROM jsonb_to_recordset(items) r(id id, cause text, at bigint)),
      a AS (DELETE FROM mine USING given WHERE minion = given.id),
      b AS (DELETE FROM minions m USING given WHERE m.id = given.id),
      c AS (DELETE FROM last_runs USING given WHERE minion = given.id)
      UPDATE hosts SET is_final = true, standing = 'cancelled', changed_at = g.at,
        record = (record - 'wait') || jsonb_build_object('status', 'cancelled', 'cause', g.cause, 'changedAt', g.at)
      FROM given g WHERE minion = g.id AND NOT is_final;
    WHEN 'putKey' THEN
      INSERT INTO keys SELECT id, state = 'denied', state, "publicKey", "saltKey"
      FROM jsonb_to_recordset(items) r(id id, state text, "publicKey" text, "saltKey" text)
      ON CONFLICT (id, is_denied) DO UPDATE
      SET state = excluded.state, public_key = excluded.public_key, salt_key = excluded.salt_key;
    WHEN 'deleteKey' THEN
      DELETE FROM keys k USING jsonb_to_recordset(items) r(id id, state text)
      WHERE k.id = r.id AND is_denied = (r.state = 'denied');
    WHEN 'putMine' THEN
      INSERT INTO mine SELECT minion, fun, readers, piece(blob, data)
      FROM jsonb_to_recordset(items) r(minion id, fun id, readers text, data jsonb)
      ON CONFLICT (minion, fun) DO UPDATE SET readers = excluded.readers, data = excluded.data;
    WHEN 'deleteMine' THEN
      DELETE FROM mine m USING jsonb_to_recordset(items) r(minion id, fun id)
      WHERE m.minion = r.minion AND m.fun = coalesce(r.fun, m.fun);
    WHEN 'addEvent' THEN
      INSERT INTO events (tag, chain_mark, data) SELECT tag, "chainMark", piece(blob, data)
      FROM jsonb_to_recordset(items) r(tag text, "chainMark" bigint, data jsonb);
    WHEN 'deleteEvent' THEN
      DELETE FROM events e USING jsonb_to_recordset(items) r(number bigint) WHERE e.number = r.number;
    WHEN 'addToken' THEN
      INSERT INTO join_tokens SELECT id, "createdAt", "expiresAt", "revokedAt", "usesMax", uses, pattern, piece(blob, labels)
      FROM jsonb_to_recordset(items) r(
        id id, "createdAt" bigint, "expiresAt" bigint, "revokedAt" bigint, "usesMax" integer, uses integer, pattern text,
        labels jsonb);
    WHEN 'revokeToken' THEN
      UPDATE join_tokens t SET revoked_at = coalesce(revoked_at, r.at)
      FROM jsonb_to_recordset(items) r(id id, at bigint) WHERE t.id = r.id;
    WHEN 'deleteToken' THEN
      DELETE FROM join_tokens t USING jsonb_to_recordset(items) r(id id) WHERE t.id = r.id;
    WHEN 'spendToken' THEN
      FOR item IN SELECT jsonb_array_elements(items) LOOP
        UPDATE join_tokens SET uses = uses + 1
        WHERE id = item ->> 'token' AND uses < uses_max AND expires_at > (item -> 'at')::bigint AND revoked_at IS NULL
          AND NOT EXISTS (SELECT FROM keys k WHERE k.id = item ->> 'minion' AND state IN ('accepted', 'rejected'));
        IF NOT FOUND THEN RAISE 'the token cannot be used for this id'; END IF;
        INSERT INTO join_token_uses VALUES (item ->> 'token', item ->> 'minion', item ->> 'publicKey');
      END LOOP;
    WHEN 'addLogin' THEN
      FOR item IN SELECT jsonb_array_elements(items) LOOP
        DELETE FROM logins WHERE expires_at <= (item -> 'createdAt')::bigint OR id IN (
          SELECT id FROM logins WHERE holder = item ->> 'holder' ORDER BY created_at DESC
          OFFSET (item -> 'sessionsMax')::integer - 1);
        INSERT INTO logins VALUES (
          item ->> 'id', item ->> 'holder', (item -> 'createdAt')::bigint, (item -> 'expiresAt')::bigint, item ->> 'record');
      END LOOP;
    WHEN 'deleteLogin' THEN
      DELETE FROM logins l USING jsonb_to_recordset(items) r(id id) WHERE l.id = r.id;
    WHEN 'putShared' THEN
      INSERT INTO shared SELECT name, piece(blob, data) FROM jsonb_to_recordset(items) r(name id, data jsonb)
      ON CONFLICT (name) DO UPDATE SET data = excluded.data;
    END CASE;
    all_added := all_added + added;
  END LOOP;
  RETURN append(by_writer, changed, its_news, all_added);
END $$;

-- Removes the oldest finished jobs, up to a bound, and gives their number. Of the members, only the leader's call counts.
CREATE FUNCTION prune(by_member bigint, finished_before bigint, bytes_max bigint, jobs_max integer, freed_max bigint)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  held bigint := (SELECT job_bytes FROM cluster);
  job record;
  freed bigint := 0;
  doomed id[] := '{}';
BEGIN
  FOR job IN SELECT jid, created_at, bytes FROM jobs ORDER BY jid LOOP
    EXIT WHEN cardinality(doomed) >= jobs_max OR freed >= freed_max;
    EXIT WHEN held - freed <= bytes_max AND job.created_at >= finished_before;
    -- A return that came in late still gets its full time in the store.
    CONTINUE WHEN EXISTS (
      SELECT FROM hosts WHERE jid = job.jid
        AND (NOT is_final OR (held - freed <= bytes_max AND changed_at >= finished_before)));
    doomed := doomed || job.jid;
    freed := freed + job.bytes + (SELECT coalesce(sum(octet_length(body)), 0) FROM bodies WHERE jid = job.jid);
  END LOOP;
  IF cardinality(doomed) = 0 THEN RETURN 0; END IF;
  PERFORM FROM cluster FOR UPDATE;
  IF by_member <> coalesce((SELECT min(id) FROM members), 0) THEN RETURN 0; END IF;
  WITH a AS (DELETE FROM hosts WHERE jid = ANY (doomed)),
  b AS (DELETE FROM bodies WHERE jid = ANY (doomed) RETURNING octet_length(body) AS bytes),
  c AS (DELETE FROM jobs WHERE jid = ANY (doomed) RETURNING bytes)
  UPDATE cluster SET job_bytes = job_bytes - (SELECT coalesce(sum(bytes), 0) FROM b) - (SELECT coalesce(sum(bytes), 0) FROM c);
  RETURN cardinality(doomed);
END $$;
