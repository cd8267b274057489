-- A master is a member for as long as it renews its lease. Only a member's writes are taken, and an id is never used
-- again, so one that has been removed can do no harm. The oldest member leads.

CREATE FUNCTION member_list() RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT coalesce(jsonb_agg(jsonb_build_object('id', id, 'slot', slot, 'name', name, 'journal', journal) ORDER BY id), '[]')
  FROM members
$$;

-- The caller holds the cluster's lock.
CREATE FUNCTION append(by_writer bigint, its_subjects jsonb, its_news bytea, added_bytes bigint DEFAULT 0)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  its_place bigint;
BEGIN
  -- What is acknowledged must be on disk, whatever the server's default.
  IF current_setting('synchronous_commit') = 'off' THEN PERFORM set_config('synchronous_commit', 'on', true); END IF;
  UPDATE cluster SET head = head + 1, job_bytes = job_bytes + added_bytes RETURNING head INTO its_place;
  INSERT INTO feed (place, writer, subjects, news, members)
  VALUES (its_place, by_writer, its_subjects, its_news, CASE WHEN its_news IS NULL THEN member_list() END);
  PERFORM pg_notify('saltbox', by_writer || ' ' || its_place);
  RETURN its_place;
END $$;

-- Removes those whose lease has run out, and the one named.
CREATE FUNCTION evict(leaver bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM members WHERE id = leaver OR expires_at < clock_timestamp()) THEN RETURN; END IF;
  -- One that froze halfway through sending a statement would hold the lock for ever.
  PERFORM pg_terminate_backend(pid) FROM pg_stat_activity JOIN members ON application_name = tag
  WHERE (id = leaver OR expires_at < clock_timestamp()) AND backend_xid IS NOT NULL AND usename = current_user
    AND pid <> pg_backend_pid();
  PERFORM FROM cluster FOR UPDATE;
  DELETE FROM members WHERE id = leaver OR expires_at < clock_timestamp();
  IF FOUND THEN PERFORM append(0, '[]', NULL); END IF;
END $$;

CREATE FUNCTION enter(
  its_name text, its_journal text, its_tag text, its_key text, lease_ms float8, slots integer, lost_journal text
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  known cluster;
  its_timeline text := left(pg_walfile_name(pg_current_wal_lsn()), 8);
  twin text;
  its_slot integer;
  its_id bigint;
BEGIN
  -- A data_dir has one master at a time, so an earlier member with this one has ended.
  PERFORM evict((SELECT max(id) FROM members WHERE journal = its_journal AND name = its_name));
  SELECT * INTO known FROM cluster FOR UPDATE;
  IF known.master_key <> its_key THEN
    RAISE 'its masters have another key than this one, with the fingerprint %. Give this master a copy of their pki_dir',
      known.master_key USING ERRCODE = 'SB001';
  END IF;
  SELECT name INTO twin FROM members WHERE journal = its_journal;
  IF FOUND THEN
    RAISE 'this master''s data_dir is a copy of that of %. Give it an empty one', twin USING ERRCODE = 'SB001';
  END IF;
  SELECT min(n) INTO its_slot FROM generate_series(0, slots - 1) n WHERE n NOT IN (SELECT slot FROM members);
  IF its_slot IS NULL THEN RAISE 'it has % masters already', slots USING ERRCODE = 'SB001'; END IF;
  -- A failover may have lost the last commits. So no earlier member's memory holds, and no minion's journal can vouch
  -- that a job has not run.
  IF known.timeline <> its_timeline THEN
    DELETE FROM members;
    UPDATE hosts SET record = record || jsonb_build_object('journalId', lost_journal)
    WHERE NOT is_final AND record ? 'sentAt' AND minion NOT LIKE '% %';
  END IF;
  UPDATE cluster SET master_key = its_key, timeline = its_timeline;
  its_id := nextval('writers');
  INSERT INTO members (id, slot, name, journal, tag, expires_at)
  VALUES (its_id, its_slot, its_name, its_journal, its_tag, clock_timestamp() + lease_ms * interval '1 ms');
  PERFORM append(0, '[]', NULL);
  RETURN its_id;
END $$;

-- What any member does now and then. The newest entry stays, so that a reader can tell that it has missed some.
CREATE FUNCTION tidy(keep_ms float8) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM evict(0);
  IF NOT pg_try_advisory_xact_lock('feed'::regclass::oid::bigint) THEN RETURN; END IF;
  DELETE FROM feed WHERE place < coalesce(
    (SELECT place FROM feed WHERE at > clock_timestamp() - keep_ms * interval '1 ms' ORDER BY place LIMIT 1),
    (SELECT max(place) FROM feed));
END $$;
