package record

// Triggers stores triggers and their firings.
type Triggers interface{}

// Alerts holds the runs that need a person, until that has been passed on.
type Alerts interface{}
