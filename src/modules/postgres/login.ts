// The arguments that say which PostgreSQL server to reach, and as whom.
import { type ArgValues, arg } from "../../value/arg.ts";

const user = arg.string("The role to log in as. By default, the setting `postgres.user`.").optional();
const host = arg.string("The server, or its socket's folder. By default, the setting `postgres.host`.").optional();
const port = arg.string("The server's port. By default, the setting `postgres.port`.").optional();
const password = arg.string("The password to log in with. By default, the setting `postgres.pass`.").optional();
const maintenance_db = arg
  .string("The database to connect to. By default, the setting `postgres.maintenance_db`, or `postgres`.")
  .optional();
export const runas = arg.string("The account that runs psql. For a local server, `postgres` by default.").optional();

/** In most of Salt's functions, further arguments come between these and `runas`. */
export const serverArgs = { user, host, port, maintenance_db, password };
export const loginArgs = { ...serverArgs, runas };
/** For the functions that name their database first. */
export const accountArgs = { user, host, port, password, runas };
export const prefixedLoginArgs = { user: runas, db_user: user, db_password: password, db_host: host, db_port: port };
export const stateLoginArgs = { ...prefixedLoginArgs, maintenance_db };

export type Login = Partial<ArgValues<typeof loginArgs>>;
export type StateLogin = Partial<ArgValues<typeof stateLoginArgs>>;
