// Importing a library that scripts/build made, `with { type: "file" }`, gives its path.
declare module "*.so" {
  const path: string;
  export default path;
}
