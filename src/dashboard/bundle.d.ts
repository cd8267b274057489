// Importing the bundle that scripts/build made, `with { type: "file" }`, gives its path.
declare module "*.bundle" {
  const path: string;
  export default path;
}
