// The settings for a store in PostgreSQL, which several masters can share.
import { arg } from "../value/arg.ts";

export const clusterKeys = {
  store: arg
    .string("A `postgres://` URL. Masters that have the same one are a cluster. By default, SQLite in `data_dir`.")
    .optional(),
  store_password_file: arg
    .string("A file with the database's password; by default, $SALTBOX_STORE_PASSWORD or $PGPASSWORD.")
    .optional(),
  cluster_lease: arg
    .number("Seconds without word from a master until the others take over its work. It has stopped by then.", 1)
    .default(6),
};
