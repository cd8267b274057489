// Which settings a reload changes. A new one goes in RELOADED once the daemon reads it at each use, passes it to its
// children, or follows it with `Reloads.follow`. Until then a reload keeps its old value, and warns.
import { outputKeys } from "./output.ts";

const names = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

/** These name what the process holds open or has told its peers, or choose what it is made of. */
export const FIXED = names(`
  root_dir pki_dir data_dir cachedir sock_dir interface link_port join_port id
  log_format watchdog_timeout heartbeat_interval file_client master_type salt_minions publish_port ret_port
  master_sign_pubkey master_sign_key_name master_use_pubkey_signature master_pubkey_signature
  salt_minion_pidfile store store_password_file cluster_lease
`);

export const RELOADED = names(`
  default_include include log_level log_level_logfile log_file ${Object.keys(outputKeys).join(" ")}

  file_roots file_ignore_glob file_ignore_regex fileserver_followsymlinks fileserver_ignoresymlinks
  fileserver_link_folders pillar_roots ext_pillar ext_pillar_first ext_pillar_timeout pillar_source_merging_strategy
  pillar_includes_override_sls pillar_raise_on_missing decrypt_pillar decrypt_pillar_delimiter pillarenv_from_saltenv
  pillar_merge_lists pillarenv pillar_safe_render_error nodegroups

  renderer render_timeout jinja_env jinja_sls_env jinja_trim_blocks jinja_lstrip_blocks gpg_keydir gpg_decrypt
  allow_undefined state_top state_top_saltenv top_file_merging_strategy env_order default_top state_auto_order
  state_events failhard

  schedule schedule_returner return returner_timeout loop_interval

  auto_accept autosign_file autoreject_file timeout show_jid cli_summary reconnect_grace presence_events
  keep_jobs_seconds keep_jobs_bytes max_event_size runner_count_max peer peer_run mine_get
  rest_cherrypy netapi_enable_clients rest_timeout auth.pam.service
  external_auth publisher_acl permissive_acl token_expire sharedsecret audit_log audit_log_bytes
  publisher_acl_blacklist
  salt_minions_v2 file_recv file_recv_max_size allow_minion_key_revoke
  reactor reactor_depth_max reactor_rate_max reactor_minion_rate_max

  master random_master master_shuffle
  master_finger join_token minion_id_caching grains saltenv test verify_ssl ca_bundle http_request_timeout
  http_max_body proxy_host proxy_port proxy_username proxy_password no_proxy autoload_dynamic_modules state_queue
  backup_mode auth_timeout multifunc_ordered no_return_event process_count_max spool_bytes_max
  mine_enabled mine_functions mine_interval startup_states sls_list top_file beacons
`);
