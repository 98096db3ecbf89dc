"""Tables, figures and pages made from result tables. Nothing here runs an experiment."""
