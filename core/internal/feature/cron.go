package feature

// StepToSunday is needed by a schedule with a weekday range such as 5-7/2: see schedule.HasStepToSunday.
var StepToSunday = register("trigger.step_to_sunday")
