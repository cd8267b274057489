// Salt's filters and tests by name. A group loads when a template first uses one of its names.
import type { RenderHost } from "../../host.ts";
import type { Callable, Table } from "../../jinja/index.ts";
import { functionCaller } from "../functions.ts";

type Group = Readonly<Record<string, Callable>>;

/** Each group's file, and the names that it exports. */
type Index = readonly (readonly [load: () => Group, names: string])[];

const FILTER_INDEX: Index = [
  [() => require("./dates.ts"), "date_format strftime"],
  [
    () => require("./dicts.ts"),
    `append_dict_key_value compare_dicts extend_dict_key_value json_decode_dict json_decode_list json_encode_dict
    json_encode_list set_dict_key_value traverse update_dict_key_value`,
  ],
  [
    () => require("./formats.ts"),
    `dict_to_sls_yaml_params json load_json load_text load_yaml python tojson yaml yaml_dquote yaml_encode
    yaml_squote`,
  ],
  [
    () => require("./hashes.ts"),
    `base64_decode base64_encode gen_mac hmac hmac_compute md5 rand_str random_hash random_str sha1 sha256 sha512
    uuid`,
  ],
  [
    () => require("./lists.ts"),
    `avg compare_lists difference exactly_n_true exactly_one_true flatten intersect is_iter is_list max min
    random_sample random_shuffle sequence sorted_ignorecase substring_in_list symmetric_difference union unique`,
  ],
  [
    () => require("./network.ts"),
    `filter_by_networks ip_host ipaddr ipv4 ipv6 ipwrap is_ip is_ipv4 is_ipv6 mac_str_to_bytes network_hosts
    network_size`,
  ],
  [() => require("./paths.ts"), "file_hashsum get_uid is_bin_file is_empty is_text_file list_files path_join which"],
  [() => require("./query.ts"), "json_query"],
  [() => require("./regex.ts"), "check_whitelist_blacklist regex_escape regex_match regex_replace regex_search"],
  [
    () => require("./text.ts"),
    `contains_whitespace human_to_bytes is_hex method_call mysql_to_dict quote skip str_to_num to_bool to_bytes
    to_camelcase to_num to_snake_case`,
  ],
  [
    () => require("./tuples.ts"),
    "combinations combinations_with_replacement compress permutations product zip zip_longest",
  ],
  [() => require("./xml.ts"), "xml"],
];

const TEST_INDEX: Index = [
  [() => require("./lists.ts"), "list"],
  [() => require("./regex.ts"), "match"],
];

function lazyTable(index: Index): Table<Callable> {
  let loaders: Map<string, () => Group> | undefined;
  const byName = () => {
    loaders ??= new Map(index.flatMap(([load, names]) => names.split(/\s+/).map((name) => [name, load] as const)));
    return loaders;
  };
  return { get: (name) => byName().get(name)?.()[name], keys: () => byName().keys() };
}

const filters = lazyTable(FILTER_INDEX);

/** Filters that reach outside are execution functions, so that whatever guards those guards them too. */
const FUNCTION_FILTERS = new Map([
  ["http_query", "http.query"],
  ["dns_check", "network.dns_check"],
]);

export const saltFilters = (host: RenderHost): Table<Callable> => ({
  get(name) {
    const fun = FUNCTION_FILTERS.get(name);
    return fun ? functionCaller(host, fun) : filters.get(name);
  },
  keys: () => [...filters.keys(), ...FUNCTION_FILTERS.keys()],
});

export const saltTests = lazyTable(TEST_INDEX);
