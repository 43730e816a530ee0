/* Makes a JVM itself, and runs com.acme.Shop in it with the arguments that follow the class path.
 */
#include <jni.h>

int main(int argc, char **argv)
{
	JavaVMOption class_path = { .optionString = argv[1] };
	JavaVMInitArgs arguments = { JNI_VERSION_1_8, 1, &class_path, JNI_FALSE };
	JavaVM *jvm;
	JNIEnv *jni;

	if (JNI_CreateJavaVM(&jvm, (void **)&jni, &arguments) != JNI_OK)
		return 1;

	const jclass shop = (*jni)->FindClass(jni, "com/acme/Shop");
	const jobjectArray words = (*jni)->NewObjectArray(
		jni, argc - 2, (*jni)->FindClass(jni, "java/lang/String"), NULL);

	for (int i = 2; i < argc; i++)
		(*jni)->SetObjectArrayElement(jni, words, i - 2,
					      (*jni)->NewStringUTF(jni, argv[i]));
	(*jni)->CallStaticVoidMethod(
		jni, shop, (*jni)->GetStaticMethodID(jni, shop, "main", "([Ljava/lang/String;)V"),
		words);
	return (*jvm)->DestroyJavaVM(jvm);
}
