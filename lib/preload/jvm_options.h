#pragma once

namespace preload {

// Gives a launcher of the JDK, such as java or javac, the options that suit its release.
void fit_options_to_the_jvm();
// Once the JVM has read them, takes back those that might not suit its children.
void withdraw_options_for_this_jvm();

}  // namespace preload
